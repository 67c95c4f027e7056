#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/lower/library.hpp"
#include "runtime/lower/old_names.hpp"

namespace hugrun::lower {
namespace {

constexpr std::size_t kMostParts = std::size_t{1} << 21;

struct FieldDecoder {
    std::uint32_t offset;
    bytecode::DatumDecoder decode;
};

bytecode::DatumDecoder sum_decoder(std::vector<std::vector<FieldDecoder>> variants) {
    return [variants = std::move(variants)](vm::NativeContext& group, const Word* slots) {
        Datum::List items;
        const bool tagged = variants.size() > 1;
        if (tagged) items.push_back({as_signed(slots[0])});
        for (const FieldDecoder& field : variants.at(tagged ? slots[0] : 0)) {
            items.push_back(field.decode(group, slots + field.offset));
        }
        return Datum{std::move(items)};
    };
}

struct FieldFinder {
    std::uint32_t offset;
    std::shared_ptr<const QubitFinder> find;
};

std::shared_ptr<const QubitFinder> sum_finder(std::vector<std::vector<FieldFinder>> variants) {
    if (std::ranges::all_of(variants, &std::vector<FieldFinder>::empty)) return nullptr;
    return shared_finder([variants = std::move(variants)](vm::NativeContext& group, Word* slots,
                                                          std::size_t stride, std::vector<Word*>& found) {
        for (const auto& [offset, find] : variants[variants.size() > 1 ? slots[0] : 0])
            (*find)(group, slots + offset * stride, stride, found);
    });
}

}  // namespace

Layout Lowering::sum_layout(const Type& type) {
    struct Droppable {
        std::uint32_t offset;
        const Layout* layout;
    };
    const std::size_t count = type.items().size();
    Layout sum;
    if (count > 1) sum.slots.push_back(count == 2 ? Slot::Bit : Slot::Data);
    std::vector<std::vector<FieldDecoder>> decoders(count);
    std::vector<std::vector<Droppable>> droppable(count);
    std::vector<std::vector<FieldFinder>> finders(count);
    for (std::size_t tag = 0; tag < count; ++tag) {
        sum.variants.push_back(static_cast<std::uint32_t>(sum.slots.size()));
        for (const Type& field_type : type[tag].items()) {
            const Layout& field = layout(field_type);
            const auto offset = static_cast<std::uint32_t>(sum.slots.size());
            sum.parts += field.parts;
            if (sum.parts > kMostParts) {
                fail(Code::LimitExceeded, "{} has more than {} parts", to_string(type), kMostParts);
            }
            decoders[tag].push_back({offset, field.decode});
            if (field.find_qubits) finders[tag].push_back({offset, field.find_qubits});
            if (field.drop) droppable[tag].push_back({offset, &field});
            sum.slots.insert(sum.slots.end(), field.slots.begin(), field.slots.end());
        }
    }
    sum.variants.push_back(static_cast<std::uint32_t>(sum.slots.size()));
    sum.decode = sum_decoder(std::move(decoders));
    sum.find_qubits = sum_finder(std::move(finders));
    if (type == types::boolean()) {
        sum.decode = [](vm::NativeContext&, const Word* slots) { return Datum{slots[0] != 0}; };
    }
    if (std::ranges::all_of(droppable, &std::vector<Droppable>::empty)) return sum;

    sum.drop = [droppable](Emitter& emit, std::span<const Value> slots) {
        const Value tag = droppable.size() > 1 ? slots[0] : emit.constant(0);
        emit.choose(tag, droppable.size(), {}, [&](std::size_t variant) {
            for (const auto& [offset, field] : droppable[variant])
                field->drop(emit, slots.subspan(offset, field->slots.size()));
            return Values();
        });
    };
    return sum;
}

const Layout& Lowering::layout(const Type& type) {
    if (const auto known = layouts_.find(type); known != layouts_.end()) return known->second;
    Layout made;
    if (type.is(Form::Sum)) {
        made = sum_layout(type);
    } else if (type.is(Form::Function)) {
        made.slots = {Slot::Data, Slot::Data};
    } else if (is_old_name(type.text())) {
        made = layout(with_current_names(type));
    } else if (std::optional<Layout> registered = library.plugins.layout_of(*this, type)) {
        made = std::move(*registered);
    } else {
        const auto handler = library.types.find(std::string(type.text()));
        // A file may carry its own definition of a built-in name, which the handler knows nothing of.
        if (handler == library.types.end() ||
            Registry().type(type.text(), {type.items().begin(), type.items().end()}) != type) {
            fail(Code::Unsupported, "hugrun cannot run values of type {}", to_string(type));
        }
        made = handler->second(*this, type);
    }
    if (!made.decode) {
        made.decode = [type](vm::NativeContext&, const Word*) { return Datum{to_string(type)}; };
    }
    // Copies of a decoder share it, as types share their parts.
    made.decode = [shared = std::make_shared<bytecode::DatumDecoder>(std::move(made.decode))](
                      vm::NativeContext& group, const Word* slots) { return (*shared)(group, slots); };
    return layouts_[type] = std::move(made);
}

}  // namespace hugrun::lower
