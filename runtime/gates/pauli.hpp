#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace hugrun::quantum {

/// Qubits are numbered as they are allocated, the lowest free number first.
using Qubit = std::uint64_t;

inline constexpr Qubit kMostQubits = 65'536;
inline constexpr Qubit kNoQubit = ~Qubit{0};

/// Bit 0 of the value is the Pauli's X part, and bit 1 its Z part.
enum class Pauli : std::uint8_t { I, X, Z, Y };

constexpr bool has_x(Pauli pauli) { return (static_cast<unsigned>(pauli) & 1) != 0; }
constexpr bool has_z(Pauli pauli) { return (static_cast<unsigned>(pauli) & 2) != 0; }
constexpr Pauli pauli_of(bool x, bool z) { return static_cast<Pauli>((x ? 1 : 0) + (z ? 2 : 0)); }
constexpr char letter_of(Pauli pauli) { return "IXZY"[static_cast<unsigned>(pauli)]; }

/// A product of Paulis on distinct qubits. It lists those on which it is not the identity.
using PauliString = std::vector<std::pair<Qubit, Pauli>>;

/// One term of a sum of Paulis, such as a Hamiltonian.
struct PauliTerm {
    double coefficient;
    PauliString paulis;
};

using PauliSum = std::vector<PauliTerm>;

}  // namespace hugrun::quantum
