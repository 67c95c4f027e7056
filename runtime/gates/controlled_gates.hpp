#pragma once

#include "runtime/gates/gates.hpp"

namespace hugrun::quantum {

/// Collects the gates that stand for one gate under controls, whose row calls these methods.
///
/// Each method adds one gate under the controls that it is given. It may borrow the `spare` qubits, whatever
/// their state. Angles are in half-turns.
class ControlledCircuit {
  public:
    using Qubits = std::vector<Qubit>;
    using Rotate = void (ControlledCircuit::*)(Qubits, Qubit, double, const Qubits&);

    /// The controls that the modifiers add, the gate's own qubits, and its angles.
    Qubits added;
    Qubit a, b, c;
    double t, u;
    /// Whether a dagger has inverted the gate.
    bool is_inverted;
    std::vector<Operation> gates = {};

    /// Returns the added controls and one more.
    Qubits added_and(Qubit control) const;

    void add(GateId id, std::array<Qubit, 3> qubits, double angle = 0, double axis = 0);
    /// Adds X on the target, which has up to two controls of its `own`, as CX and Toffoli do.
    void flip(Qubits controls, Qubits own, Qubit target, Qubits spare);
    /// Adds Y or Z.
    void pauli(Pauli which, Qubits controls, Qubit target);
    void rotate_x(Qubits controls, Qubit target, double angle, const Qubits& spare);
    void rotate_y(Qubits controls, Qubit target, double angle);
    void rotate_z(Qubits controls, Qubit target, double angle, const Qubits& spare);
    void rotate_zz(const Qubits& controls, Qubit first, Qubit second, double angle);
    void phase(Qubits controls, double angle, const Qubits& spare);
    /// Adds S, T or V: a rotation, with the phase that makes its first eigenvalue 1.
    void rotate_with_phase(Rotate rotate, const Qubits& controls, Qubit target, double angle,
                           const Qubits& spare);
};

/// Returns the gates of the table that an operation under these controls stands for, as Selene's compiler
/// would emit them. An operation with no gate is a phase of `angles[0]` half-turns.
std::vector<Operation> without_controls(const Operation& operation, std::span<const Qubit> controls,
                                        bool is_inverted);

}  // namespace hugrun::quantum
