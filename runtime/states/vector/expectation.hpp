#pragma once

#include "runtime/states/vector/state_vector.hpp"

namespace hugrun::quantum {

/// Returns the expectation value of each Pauli in a vector whose amplitudes can be read. Paulis that flip the
/// same qubits share one pass over it. The results do not depend on the number of threads.
std::vector<double> expectation_values(const StateVector& vector, std::span<const PauliString> paulis);

}  // namespace hugrun::quantum
