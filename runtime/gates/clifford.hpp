#pragma once

#include <optional>

#include "runtime/gates/matrix.hpp"
#include "runtime/gates/pauli.hpp"

namespace hugrun::quantum {

Matrix matrix_of(Pauli pauli);

/// A one-qubit Clifford gate U, up to a phase, by the Paulis U* X U and U* Z U.
struct Clifford {
    Pauli x = Pauli::X;
    bool x_is_negative = false;
    Pauli z = Pauli::Z;
    bool z_is_negative = false;

    bool is_pauli() const { return x == Pauli::X && z == Pauli::Z; }
    /// Returns the Pauli that the gate is, if `is_pauli` holds.
    Pauli pauli() const { return pauli_of(z_is_negative, x_is_negative); }
};

/// A Pauli under one control, which also gets a gate for the Pauli's phase.
struct ControlledPauli {
    Pauli pauli;
    Clifford on_control;
};

/// Returns the Clifford gate that the matrix is, if it is within `tolerance` radians of one.
std::optional<Clifford> as_clifford(const Matrix& matrix, double tolerance);
/// Returns what the matrix is under one control, if that is a Clifford gate.
std::optional<ControlledPauli> as_controlled_pauli(const Matrix& matrix, double tolerance);

}  // namespace hugrun::quantum
