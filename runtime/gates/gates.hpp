#pragma once

#include <array>

#include "runtime/states/vector/state_vector.hpp"

namespace hugrun::quantum {

/// A matrix on one of a gate's qubits, under the control of the first `controls` of them.
struct Factor {
    Matrix matrix;
    unsigned target;
    unsigned controls;
};

/// In the order in which they act.
struct Factors {
    std::array<Factor, 6> items;
    unsigned count = 0;

    void add(const Matrix& matrix, unsigned target, unsigned controls = 0) {
        items[count++] = {matrix, target, controls};
    }
    const Factor* begin() const { return items.data(); }
    const Factor* end() const { return items.data() + count; }
};

struct Gate {
    /// As in `tket.quantum` and `tket.qsystem`.
    std::string_view name;
    unsigned qubits;
    /// In half-turns.
    unsigned angles;
    /// Acts on the last qubit, under the control of the others.
    Matrix (*matrix)(const double* angles);
    /// The gate that undoes it, if that is not itself with the first angle negated.
    std::string_view inverse = {};
    /// The gate that it is with one more control.
    std::string_view controlled = {};
    /// For the gates that have no such matrix.
    void (*decomposed)(const double* angles, Factors& factors) = nullptr;

    bool is_pauli() const { return name == "X" || name == "Y" || name == "Z"; }
};

std::span<const Gate> gates();
const Gate& gate_named(std::string_view name);
inline std::size_t index_of(const Gate& gate) { return &gate - gates().data(); }

/// A gate with its operands.
struct Operation {
    const Gate* gate;
    std::array<Qubit, 3> qubits = {};
    std::array<double, 2> angles = {};

    friend bool operator==(const Operation&, const Operation&) = default;
};

Operation inverse(Operation operation);

/// Their product is the gate, phase included. Throws `Error` for an angle that is not finite.
void factorise(const Operation& operation, Factors& factors);

/// exp(i pi h). Exact at multiples of a right angle, so such rotations leave known qubits known. Throws
/// `Error` for an angle that is not finite.
std::complex<double> phase(double half_turns);

}  // namespace hugrun::quantum
