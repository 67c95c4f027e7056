#pragma once

#include "hugrun/runtime/simulation.hpp"
#include "runtime/gates/gates.hpp"

namespace hugrun::quantum {

/// Collects the native gates of one gate, whose row calls these methods in order.
class NativeSequence {
  public:
    /// The gate's qubits, and its angles in half-turns.
    Qubit a, b, c;
    double t, u;
    std::vector<Operation> gates = {};

    NativeSequence& rxy(Qubit qubit, double angle, double axis) {
        return add(GateId::PhasedX, qubit, 0, angle, axis);
    }
    NativeSequence& rz(Qubit qubit, double angle) { return add(GateId::Rz, qubit, 0, angle, 0); }
    NativeSequence& rzz(Qubit p, Qubit q, double angle) { return add(GateId::ZZPhase, p, q, angle, 0); }
    NativeSequence& rpp(Qubit p, Qubit q, double angle, double axis) {
        return add(GateId::PhasedXX, p, q, angle, axis);
    }

    // These act on the qubits a and b.
    NativeSequence& rxy_on_both(double angle, double axis);
    NativeSequence& rzz_on_sol(double angle);
    NativeSequence& cx_on_sol();

  private:
    NativeSequence& add(GateId id, Qubit first, Qubit second, double angle, double axis);
};

/// Returns the native gates that Selene's compiler turns a gate into, in order: PhasedX, Rz, and ZZPhase on
/// Helios or PhasedXX on Sol. Their product is the gate up to a phase.
std::vector<Operation> native_gates(const Operation& operation, Platform platform);

/// Returns one of those native gates in the form that a trace gives to users.
NativeOp as_native_op(const Operation& native);

}  // namespace hugrun::quantum
