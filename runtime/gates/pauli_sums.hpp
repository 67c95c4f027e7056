#pragma once

#include <string_view>

#include "runtime/gates/pauli.hpp"

namespace hugrun::quantum {

/// Reads a sum of Paulis on so many qubits as people write one, such as `0.5*Z0*Z1 - 2*X3` or
/// `0.25 (X0 X1 + Y0 Y1)`. It multiplies brackets out and gathers like terms. Throws `Error` with
/// `Code::InvalidOption` for text that is no such sum, or a sum that is not Hermitian.
PauliSum read_pauli_sum(std::string_view text, Qubit qubits);

}  // namespace hugrun::quantum
