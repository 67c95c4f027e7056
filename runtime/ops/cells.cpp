// Values that are reached otherwise than by wires: ptr and tket.globals.

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/vm/group.hpp"
#include "runtime/vm/panic.hpp"

namespace hugrun::ops {
namespace {

void write_cell(Emitter& emit, Value cell, std::span<const Value> slots) {
    for (std::uint32_t i = 0; i < slots.size(); ++i)
        emit.emit(Opcode::Store, {cell, emit.constant(0), slots[i]}, Slots(), i);
}

/// A pointer may be copied and dropped, so its cell lasts until the shot ends.
void add_pointers(Library& library) {
    library.add_type("ptr.ptr", {{Slot::Handle}});
    library.add_op("ptr", "New", [](const OpUse& use) {
        const auto size = static_cast<std::uint32_t>(use.slots.size());
        const Value cell = use.emit.emit(Opcode::Alloc, {}, Slot::Handle, use.emit.lowering.array_size(size));
        write_cell(use.emit, cell, use.slots);
        return Values{cell};
    });
    library.add_op("ptr", "Write", [](const OpUse& use) {
        write_cell(use.emit, use[0], use.input(1));
        return Values();
    });
    library.add_op("ptr", "Read", [](const OpUse& use) {
        Values slots;
        for (std::uint32_t i = 0; const Slot slot : use.output_slots()) {
            slots.push_back(use.emit.emit(Opcode::Load, {use[0], use.emit.constant(0)}, slot, i++));
        }
        return slots;
    });
}

/// Each `with` hides the earlier value of its name. While `map` runs, the value is with its function.
struct Globals {
    struct Binding {
        Type type;
        std::vector<Word> value;
        bool is_lent = false;
    };

    std::unordered_map<Term, std::vector<Binding>> by_name;
};

/// Gives the global a value: a new binding, or the one that `take` lent.
void give(const OpUse& use, std::span<const Value> value, bool is_new) {
    const auto run = [name = use.argument(0), type = use.argument(1), size = value.size(), is_new](
                         vm::Group& group, const Word* in, Word*) {
        std::vector<Globals::Binding>& bindings = group.local<Globals>().by_name[name];
        (is_new ? bindings.emplace_back() : bindings.back()) = {type, {in, in + size}};
    };
    use.emit.call_native({"give_global", Effect::External, run}, copied(value));
}

Values take(const OpUse& use, bool ends_binding) {
    const auto run = [name = use.argument(0), type = use.argument(1), ends_binding](vm::Group& group,
                                                                                    const Word*, Word* out) {
        std::vector<Globals::Binding>& bindings = group.local<Globals>().by_name[name];
        if (bindings.empty() || bindings.back().is_lent || bindings.back().type != type) {
            const std::string problem =
                bindings.empty() ? "has no value here"
                : bindings.back().is_lent
                    ? "is already in use"
                    : fmt::format("is a {}, not a {}", to_string(bindings.back().type), to_string(type));
            throw vm::Panic{vm::kDefaultPanic, fmt::format("the global {} {}", to_string(name), problem)};
        }
        std::ranges::copy(bindings.back().value, out);
        bindings.back().is_lent = true;
        if (ends_binding) bindings.pop_back();
    };
    return use.emit.call_native({"take_global", Effect::External, run}, {},
                                use.emit.lowering.layout(use.argument(1)).slots);
}

void add_globals(Library& library) {
    library.add_op("tket.globals", "with", [](const OpUse& use) {
        give(use, use.input(0), true);
        const Values results = use.emit.call_value(use.input(1), use.inputs_from(2),
                                                   use.emit.lowering.layout(use.argument(3).items()).slots);
        return joined(take(use, true), results);
    });
    library.add_op("tket.globals", "map", [](const OpUse& use) {
        const Values value = take(use, false);
        const Values results =
            use.emit.call_value(use.input(0), joined(value, use.inputs_from(1)),
                                use.emit.lowering.layout(use.input_type(0)[1].items()).slots);
        give(use, std::span(results).first(value.size()), false);
        return copied(std::span(results).subspan(value.size()));
    });
}

}  // namespace

void add_cells(Library& library) {
    add_pointers(library);
    add_globals(library);
}

}  // namespace hugrun::ops
