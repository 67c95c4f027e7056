// Values that are reached otherwise than by wires: ptr and tket.globals.

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/bytecode/panic.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

void write_cell(Emitter& emit, Value cell, std::span<const Value> slots) {
    for (std::uint32_t i = 0; i < slots.size(); ++i)
        emit.emit(Opcode::Store, {cell, emit.constant(0), slots[i]}, Slots(), i);
}

Value new_cell(Emitter& emit, std::span<const Value> slots) {
    const auto size = static_cast<std::uint32_t>(slots.size());
    const Value cell = emit.emit(Opcode::Alloc, {}, Slot::Handle, emit.lowering.array_size(size));
    write_cell(emit, cell, slots);
    return cell;
}

Values read_cell(Emitter& emit, Value cell, const Slots& slots) {
    Values values;
    for (std::uint32_t i = 0; const Slot slot : slots)
        values.push_back(emit.emit(Opcode::Load, {cell, emit.constant(0)}, slot, i++));
    return values;
}

/// A pointer may be copied and dropped, so its cell lasts until the shot ends.
void add_pointers(Library& library) {
    library.add_type("ptr.ptr", {{Slot::Handle}});
    library.add_op("ptr", "New", [](const OpUse& use) { return Values{new_cell(use.emit, use.slots)}; });
    library.add_op("ptr", "Write", [](const OpUse& use) {
        write_cell(use.emit, use[0], use.input(1));
        return Values();
    });
    library.add_op("ptr", "Read",
                   [](const OpUse& use) { return read_cell(use.emit, use[0], use.output_slots()); });
}

/// Each `with` hides the earlier value of its name, and keeps its own in a cell. While `map` runs, the value
/// is with its function.
struct Globals {
    struct Binding {
        Term name;
        Type type;
        Word cell;
        bool is_lent = false;

        friend bool operator==(const Binding&, const Binding&) = default;
    };

    std::vector<Binding> bindings;

    Binding* find(const Term& name) {
        const auto found = std::ranges::find(bindings.rbegin(), bindings.rend(), name, &Binding::name);
        return found != bindings.rend() ? &*found : nullptr;
    }
    friend bool operator==(const Globals&, const Globals&) = default;
};

/// Returns the global's cell.
Value borrow(const OpUse& use) {
    const auto run = [name = use.argument(0), type = use.argument(1)](vm::NativeContext& group, const Word*,
                                                                      Word* cell) {
        Globals::Binding* const binding = group.local<Globals>().find(name);
        if (binding == nullptr || binding->is_lent || binding->type != type) {
            const std::string problem =
                binding == nullptr ? "has no value here"
                : binding->is_lent
                    ? "is already in use"
                    : fmt::format("is a {}, not a {}", to_string(binding->type), to_string(type));
            throw bytecode::Panic{bytecode::kDefaultPanic,
                                  fmt::format("the global {} {}", to_string(name), problem)};
        }
        binding->is_lent = true;
        *cell = binding->cell;
    };
    return use.emit.call_native({"borrow_global", Effect::External, run}, {}, Slots{Slot::Handle})[0];
}

Values with(const OpUse& use) {
    const auto bind = [name = use.argument(0), type = use.argument(1)](vm::NativeContext& group,
                                                                       const Word* cell, Word*) {
        group.local<Globals>().bindings.push_back({name, type, *cell});
    };
    const auto unbind = [](vm::NativeContext& group, const Word*, Word*) {
        group.local<Globals>().bindings.pop_back();
    };
    Emitter& emit = use.emit;
    const Slots& slots = emit.lowering.layout(use.argument(1)).slots;
    const Value cell = new_cell(emit, use.input(0));
    emit.call_native({.name = "bind_global",
                      .effect = Effect::External,
                      .run = bind,
                      .role = Native::Role::IgnoresElements},
                     {cell});
    const Values results = emit.call_value(use.input(1), use.inputs_from(2),
                                           emit.lowering.layout(use.argument(3).items()).slots);
    emit.call_native({"unbind_global", Effect::External, unbind}, {});
    const Values value = read_cell(emit, cell, slots);
    emit.emit(Opcode::Free, {cell}, Slots(),
              emit.lowering.array_size(static_cast<std::uint32_t>(slots.size())));
    return joined(value, results);
}

Values map(const OpUse& use) {
    const auto give_back = [name = use.argument(0)](vm::NativeContext& group, const Word*, Word*) {
        group.local<Globals>().find(name)->is_lent = false;
    };
    Emitter& emit = use.emit;
    const Value cell = borrow(use);
    const Values value = read_cell(emit, cell, emit.lowering.layout(use.argument(1)).slots);
    const Values results = emit.call_value(use.input(0), joined(value, use.inputs_from(1)),
                                           emit.lowering.layout(use.input_type(0)[1].items()).slots);
    write_cell(emit, cell, std::span(results).first(value.size()));
    emit.call_native({"return_global", Effect::External, give_back}, {});
    return copied(std::span(results).subspan(value.size()));
}

}  // namespace

void add_cells(Library& library) {
    add_pointers(library);
    library.add_op("tket.globals", "with", with);
    library.add_op("tket.globals", "map", map);
}

}  // namespace hugrun::ops
