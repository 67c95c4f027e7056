#pragma once

#include "runtime/ops/built_in.hpp"

namespace hugrun::ops {

/// Begins a scope, which is a dagger if `condition` is 1 and changes nothing otherwise.
void begin_dagger(Emitter& emit, Value condition);
/// Begins a scope in which these qubits control every gate.
void begin_control(Emitter& emit, Values qubits);
void end_scope(Emitter& emit);

/// Emits a factor of exp(i pi h), which shows only under a control.
void apply_global_phase(Emitter& emit, Value half_turns);
/// Emits exp(-i pi h P / 2), where P has one of the Paulis on each of the qubits.
void apply_pauli_exponential(Emitter& emit, std::span<const quantum::Pauli> paulis,
                             std::span<const Value> qubits, Value half_turns);

/// Emits `call`, whose first arguments and whose results are `row`. A function may give its qubits back in
/// another order, which is a permutation that modifiers must see. So it is undone, by swap gates.
Values keeping_order(Emitter& emit, std::span<const Type> row, const Values& arguments,
                     const std::function<Values()>& call);

/// In a program with modifiers, a function with no qubits in its signature runs unmodified, and one that
/// names its own controlled or daggered variants is replaced by the one that fits.
Values call_under_modifiers(Emitter& emit, const lower::Call& call);

}  // namespace hugrun::ops
