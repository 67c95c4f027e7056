#pragma once

#include "runtime/quantum/circuit.hpp"

namespace hugrun::quantum {

struct Gate {
    /// As in `tket.quantum` and `tket.qsystem`.
    std::string_view name;
    unsigned qubits;
    /// In half-turns.
    unsigned angles;
    /// Acts on the last qubit, under the control of the others.
    Matrix (*matrix)(const double* angles);
    /// For the gates that have no such matrix.
    void (*decomposed)(Circuit& circuit, const Qubit* qubits, const double* angles) = nullptr;

    bool is_pauli() const { return name == "X" || name == "Y" || name == "Z"; }
};

std::span<const Gate> gates();

/// exp(i pi h). Exact at multiples of a right angle, so such rotations leave known qubits known. Throws
/// `Error` for an angle that is not finite.
std::complex<double> phase(double half_turns);

/// `operands` are the qubits, then the bits of the angles. Throws `Error` for an angle that is not finite.
void apply(const Gate& gate, Circuit& circuit, const std::uint64_t* operands);

}  // namespace hugrun::quantum
