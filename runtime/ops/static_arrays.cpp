// collections.static_array. A value is a place in the program's static data, which holds the length and then
// the elements, slot after slot.

#include "extension/fail.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

constexpr std::string_view kExtension = "collections.static_array";

class StaticData : public lower::Service {
  public:
    explicit StaticData(Lowering& lowering) : words_(lowering.executable.static_data) {}

    Word place(Emitter& emit, const Constant& array) {
        if (const auto known = places_.find(array.identity()); known != places_.end()) return known->second;
        std::vector<Word> words = {array.items().size()};
        for (const Constant& item : array.items()) {
            for (const Value slot : emit.load(item)) {
                const std::optional<Word> word = emit.function().known(slot);
                if (!word) fail(Code::Unsupported, "a static array cannot hold {}", to_string(item.type()));
                words.push_back(*word);
            }
        }
        words_.insert(words_.end(), words.begin(), words.end());
        return places_[array.identity()] = words_.size() - words.size();
    }

  private:
    std::vector<Word>& words_;
    std::unordered_map<const void*, Word> places_;
};

Value length(const OpUse& use) { return use.emit.emit(Opcode::LoadStatic, {use[0]}, Slot::Data); }

Values get(const OpUse& use) {
    Emitter& emit = use.emit;
    const Slots& slots = emit.lowering.layout(use.argument(0)).slots;
    return emit.fallible(use.output_type(0), emit.scalar(Opcode::LtU, use[1], length(use)), [&] {
        const Value place =
            emit.scalar(Opcode::Add, use[0], emit.with_constant(Opcode::Mul, use[1], slots.size()));
        Values element;
        for (std::uint32_t i = 0; i < slots.size(); ++i)
            element.push_back(emit.emit(Opcode::LoadStatic, {place}, slots[i], i + 1));
        return element;
    });
}

Layout layout(Lowering& lowering, const Type& type) {
    const Layout& element = lowering.layout(type[0]);
    return {
        {Slot::Data},
        [width = element.slots.size(), decode = element.decode](vm::NativeContext& group, const Word* place) {
            const Word* const data = &group.environment().executable.static_data[*place];
            Datum::List items;
            for (Word i = 0; i < data[0]; ++i) items.push_back(decode(group, data + 1 + i * width));
            return Datum{std::move(items)};
        }};
}

}  // namespace

void add_static_arrays(Library& library) {
    const std::string type = fmt::format("{}.static_array", kExtension);
    library.types[type] = layout;
    library.sequences[type] = [](Emitter& emit, const Constant& array) {
        return Values{emit.constant(emit.lowering.service<StaticData>().place(emit, array))};
    };
    library.add_op(kExtension, "get", get);
    library.add_op(kExtension, "len", [](const OpUse& use) { return Values{length(use)}; });
}

}  // namespace hugrun::ops
