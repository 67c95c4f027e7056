#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "runtime/gates/matrix_algebra.hpp"

namespace hugrun::quantum::mps {

/// Names a qubit's place in the state. It starts as the qubit's number, and a SWAP gate only exchanges the
/// wires of its two qubits.
using Wire = std::uint32_t;

inline constexpr Matrix kIdentity = {1, 0, 0, 1};

/// A 4x4 matrix on two wires, stored by rows. The first wire is the lower bit of an index.
struct PairMatrix {
    std::array<std::complex<double>, 16> entries = {};

    std::complex<double>& operator()(unsigned row, unsigned column) { return entries[4 * row + column]; }
    std::complex<double> operator()(unsigned row, unsigned column) const { return entries[4 * row + column]; }

    static PairMatrix swap();
    static PairMatrix of(const Matrix& on_first, const Matrix& on_second);
    /// Returns the gate that applies `matrix` to the second wire where the first is 1.
    static PairMatrix controlled(const Matrix& matrix);

    /// Returns the same gate with its wires listed in the other order.
    PairMatrix reversed() const;
    /// Returns a matrix for each wire, if the gate is only that, but for rounding and a global phase.
    std::optional<std::array<Matrix, 2>> factors() const;
    /// Returns roughly how far the gate is from having factors: 0 if it has them, and 1 for CX.
    double strength() const;

    friend bool operator==(const PairMatrix&, const PairMatrix&) = default;
};

PairMatrix product(const PairMatrix& later, const PairMatrix& earlier);

/// A sum of terms, each of which is a product of one matrix for each wire of a gate.
using Terms = std::vector<std::vector<Matrix>>;

/// A gate that entangles two or more wires.
struct WireGate {
    std::vector<Wire> wires;
    /// This is the gate if it has two wires.
    PairMatrix pair = {};
    /// This is the gate if it has more.
    Terms terms = {};

    /// Returns the gate as few terms: two for a controlled gate or a rotation, and at most four.
    Terms as_terms() const;

    friend bool operator==(const WireGate&, const WireGate&) = default;
};

}  // namespace hugrun::quantum::mps
