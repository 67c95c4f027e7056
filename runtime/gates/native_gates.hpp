#pragma once

#include "hugrun/runtime/simulation.hpp"
#include "runtime/gates/gates.hpp"

namespace hugrun::quantum {

/// The native gates that Selene's compiler turns a gate into, in order: PhasedX, Rz, and ZZPhase on Helios or
/// PhasedXX on Sol. Their product is the gate up to a phase.
std::vector<Operation> native_gates(const Operation& operation, Platform platform);

/// What the gate is multiplied by to give their product in Selene's Quest, whose RZZ leaves |00> alone.
std::complex<double> native_phase(const Operation& operation, Platform platform);

/// Of one of those native gates.
NativeOp as_native_op(const Operation& native);

}  // namespace hugrun::quantum
