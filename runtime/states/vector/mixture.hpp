#pragma once

#include "runtime/states/vector/state_vector.hpp"

namespace hugrun::quantum {

/// An eigenvector of a density matrix, whose first amplitude that is not zero is real and positive.
struct Component {
    double probability;
    std::vector<std::complex<double>> amplitudes;
};

/// The state of some qubits, the others being traced out, with the likeliest component first. The first qubit
/// is the most significant bit. Throws `Error` for a state that is too large to list.
std::vector<Component> mixture(const StateVector& state, std::span<const Qubit> qubits);

}  // namespace hugrun::quantum
