#pragma once

#include <optional>

#include "runtime/gates/matrix.hpp"

namespace hugrun::quantum {

/// Bit 0 is its X part and bit 1 its Z part.
enum class Pauli : std::uint8_t { I, X, Z, Y };

constexpr bool has_x(Pauli pauli) { return (static_cast<unsigned>(pauli) & 1) != 0; }
constexpr bool has_z(Pauli pauli) { return (static_cast<unsigned>(pauli) & 2) != 0; }
constexpr Pauli pauli_of(bool x, bool z) { return static_cast<Pauli>((x ? 1 : 0) + (z ? 2 : 0)); }
constexpr char letter_of(Pauli pauli) { return "IXZY"[static_cast<unsigned>(pauli)]; }
Matrix matrix_of(Pauli pauli);

/// A one-qubit Clifford gate U, up to a phase, by the Paulis U* X U and U* Z U.
struct Clifford {
    Pauli x = Pauli::X;
    bool x_is_negative = false;
    Pauli z = Pauli::Z;
    bool z_is_negative = false;

    bool is_pauli() const { return x == Pauli::X && z == Pauli::Z; }
    /// If it is one.
    Pauli pauli() const { return pauli_of(z_is_negative, x_is_negative); }
};

/// A Pauli under one control, which also gets a gate for the Pauli's phase.
struct ControlledPauli {
    Pauli pauli;
    Clifford on_control;
};

/// `tolerance` is an angle, in radians.
std::optional<Clifford> as_clifford(const Matrix& matrix, double tolerance);
/// What the matrix is under one control, if that is a Clifford gate.
std::optional<ControlledPauli> as_controlled_pauli(const Matrix& matrix, double tolerance);

}  // namespace hugrun::quantum
