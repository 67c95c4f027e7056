#pragma once

#include "runtime/states/vector/state_vector.hpp"

namespace hugrun::quantum {

/// An eigenvector of a density matrix, whose first amplitude that is not zero is real and positive.
struct Component {
    double probability;
    std::vector<std::complex<double>> amplitudes;
};

/// Returns the state of some qubits, the others being traced out, with the likeliest component first. The
/// first qubit is the most significant bit. If no other qubit is in superposition, the amplitudes are only
/// copied. Throws `Error` for a state that is too large to list.
std::vector<Component> mixture(const StateVector& state, std::span<const Qubit> qubits);

/// Returns how many components a state output of so many qubits may have. Throws `Error` if it may have none.
std::size_t most_components(std::size_t qubits);
/// Throws `Error` if a state output would be too large.
void require_listable(std::size_t components, std::size_t qubits);

}  // namespace hugrun::quantum
