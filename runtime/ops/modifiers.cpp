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
    apply_global_phase(use.emit, use[0]);
    return {};
}

Values pauli_exponential(const OpUse& use) {
    using enum quantum::Pauli;
    constexpr quantum::Pauli kByNumber[] = {I, X, Y, Z};
    std::vector<quantum::Pauli> paulis;
    for (const Term& pauli : use.argument(1).items())
        paulis.push_back(kByNumber[std::min<Word>(pauli.number(), 3)]);
    Values qubits(use.slots.begin(), use.slots.end() - 1);
    apply_pauli_exponential(use.emit, paulis, qubits, use.slots.back());
    return qubits;
}

}  // namespace

void begin_control(Emitter& emit, Values qubits) {
    const auto run = [count = qubits.size()](vm::NativeContext& group, const Word* controls, Word*) {
        group.modifiers().begin_control({controls, count});
    };
    emit.call_native({.name = "begin_control",
                      .effect = Effect::External,
                      .run = run,
                      .role = Native::Role::IgnoresElements},
                     std::move(qubits));
}

void apply_global_phase(Emitter& emit, Value half_turns) {
    const auto run = [](vm::NativeContext& group, const Word* operands, Word*) {
        if (group.modifiers().due.empty())
            group.modifiers().submit({{nullptr, {}, {as_real(operands[0])}}, operands[1]});
        group.processor().apply_due();
    };
    emit.call_native(
        {.name = "global_phase", .effect = Effect::Random, .run = run, .role = Native::Role::IgnoresElements},
        {half_turns});
}

void apply_pauli_exponential(Emitter& emit, std::span<const quantum::Pauli> paulis,
                             std::span<const Value> qubits, Value half_turns) {
    using quantum::GateId;
    // Each qubit is turned so that its Pauli is Z, and their parity is rotated.
    Values support;
    for (std::size_t i = 0; i < paulis.size(); ++i) {
        if (paulis[i] != quantum::Pauli::I) support.push_back(qubits[i]);
    }
    if (support.empty())
        return apply_global_phase(emit, emit.with_constant(Opcode::FMul, half_turns, from_real(-0.5)));
    const auto change_basis = [&](GateId for_y) {
        for (std::size_t i = 0; i < paulis.size(); ++i) {
            if (has_x(paulis[i])) apply_gate(emit, has_z(paulis[i]) ? for_y : GateId::H, {qubits[i]});
        }
    };
    const auto gather_parity = [&] {
        for (std::size_t i = 1; i < support.size(); ++i)
            apply_gate(emit, GateId::CX, {support[i], support[0]});
    };
    change_basis(GateId::V);
    gather_parity();
    apply_gate(emit, GateId::Rz, {support[0], half_turns});
    gather_parity();
    change_basis(GateId::Vdg);
}

void add_modifiers(Library& library) {
    library.add_op("tket.modifier", "ControlModifier", control);
    library.add_op("tket.modifier", "DaggerModifier", dagger);
    library.add_op("tket.modifier", "PowerModifier", power);
    library.add_op("tket.global_phase", "global_phase", global_phase);
    library.add_op("tket.pauli_exp", "PauliExp", pauli_exponential);
    library.around_calls = call_under_modifiers;
}

}  // namespace hugrun::ops
