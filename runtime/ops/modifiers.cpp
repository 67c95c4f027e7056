// tket.modifier, tket.global_phase and tket.pauli_exp. A modifier makes a closure that calls its function
// with a control or a dagger in force in the shot's `quantum::Modifiers`.

#include "runtime/gates/gates.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/ops/closures.hpp"
#include "runtime/ops/modifier_scopes.hpp"
#include "runtime/quantum/processor.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

/// The rows of a modifier's function: what it takes and gives back, and what it only takes.
struct Rows {
    Rows(const OpUse& use, std::size_t first)
        : kept(use.argument(first)), slots(use.emit.lowering.layout(kept.items()).slots) {}

    Term kept;
    Slots slots;

    Values call(Emitter& emit, std::span<const Value> function, const Values& arguments) const {
        return keeping_order(emit, kept.items(), arguments,
                             [&] { return emit.call_value(function.first(2), arguments, slots); });
    }
};

Values control(const OpUse& use) {
    const Rows rows(use, 1);
    const std::uint32_t count = Array(use.emit, use.output_type(0)[0][0]).length();
    const auto begin = [count](vm::NativeContext& group, const Word* array, Word*) {
        const std::vector<Word> controls = group.read(*array + count, count);
        group.modifiers().begin_control(controls);
    };
    return make_closure(
        use.emit, "control", use.output_type(0), use.slots,
        [=](Emitter& emit, const Values& function, const Values& arguments) {
            emit.call_native({"begin_control", Effect::External, begin}, {arguments[0]});
            const Values results = rows.call(emit, function, {arguments.begin() + 1, arguments.end()});
            end_scope(emit);
            return joined(Values{arguments[0]}, results);
        });
}

Values dagger(const OpUse& use) {
    return make_closure(
        use.emit, "dagger", use.output_type(0), use.slots,
        [rows = Rows(use, 0)](Emitter& emit, const Values& function, const Values& arguments) {
            begin_dagger(emit, emit.constant(1));
            Values results = rows.call(emit, function, arguments);
            end_scope(emit);
            return results;
        });
}

/// A negative power is a power of the inverse.
Values power(const OpUse& use) {
    const auto body = [rows = Rows(use, 0)](Emitter& emit, const Values& captured, const Values& arguments) {
        const Value negative = emit.with_constant(Opcode::LtS, captured[2], 0);
        const Value negated = emit.scalar(Opcode::Sub, emit.constant(0), captured[2]);
        const Value count = emit.emit(Opcode::Select, {negative, negated, captured[2]}, Slot::Data);
        const std::span all(arguments);
        begin_dagger(emit, negative);
        Values results =
            emit.repeat(count, copied(all.first(rows.slots.size())), rows.slots, [&](Value, Values kept) {
                return rows.call(emit, captured, joined(std::move(kept), all.subspan(rows.slots.size())));
            });
        end_scope(emit);
        return results;
    };
    return make_closure(use.emit, "power", use.output_type(0), use.slots, body);
}

Values global_phase(const OpUse& use) {
    const auto run = [](vm::NativeContext& group, const Word* operands, Word*) {
        if (group.modifiers().due.empty())
            group.modifiers().submit({{nullptr, {}, {as_real(operands[0])}}, operands[1]});
        group.processor().apply_due();
    };
    return use.emit.call_native(
        {.name = "global_phase", .effect = Effect::Random, .run = run, .role = Native::Role::IgnoresElements},
        use.slots);
}

/// Emits exp(-i pi h P / 2). Each qubit is turned so that its Pauli is Z, and their parity is rotated.
Values pauli_exponential(const OpUse& use) {
    Emitter& emit = use.emit;
    Values support;
    const auto change_basis = [&](quantum::GateId for_y) {
        support.clear();
        for (std::size_t i = 0; const Term& pauli : use.argument(1).items()) {
            if (pauli.number() != 0) support.push_back(use[i]);
            if (pauli.number() == 1 || pauli.number() == 2)
                apply_gate(emit, pauli.number() == 1 ? quantum::GateId::H : for_y, {use[i]});
            ++i;
        }
    };
    const auto gather_parity = [&] {
        for (std::size_t i = 1; i < support.size(); ++i)
            apply_gate(emit, quantum::GateId::CX, {support[i], support[0]});
    };
    change_basis(quantum::GateId::V);
    gather_parity();
    if (support.empty()) {
        global_phase(
            {emit, use.op, {emit.with_constant(Opcode::FMul, use.slots.back(), from_real(-0.5))}, {}});
    } else {
        apply_gate(emit, quantum::GateId::Rz, {support[0], use.slots.back()});
    }
    gather_parity();
    change_basis(quantum::GateId::Vdg);
    return {use.slots.begin(), use.slots.end() - 1};
}

}  // namespace

void add_modifiers(Library& library) {
    library.add_op("tket.modifier", "ControlModifier", control);
    library.add_op("tket.modifier", "DaggerModifier", dagger);
    library.add_op("tket.modifier", "PowerModifier", power);
    library.add_op("tket.global_phase", "global_phase", global_phase);
    library.add_op("tket.pauli_exp", "PauliExp", pauli_exponential);
    library.around_calls = call_under_modifiers;
}

}  // namespace hugrun::ops
