#pragma once

#include <complex>

#include "runtime/ops/pytket/circuit.hpp"

// Gates for unitaries that are given by their numbers. As in pytket, the first qubit is the highest bit of an
// index.
namespace hugrun::ops::pytket {

using Amplitudes = std::vector<std::complex<double>>;
/// A square matrix, as its rows.
using Rows = std::vector<Amplitudes>;

/// Emits the diagonal unitary whose entries have the phases of these.
void emit_diagonal(Circuit& circuit, Qubits qubits, const Amplitudes& entries);

/// Emits the unitary with which pytket takes |0...0> to this state.
void emit_state_preparation(Circuit& circuit, Qubits qubits, Amplitudes state);

/// Throws `Error` if the matrix is not unitary.
void emit_unitary(Circuit& circuit, Qubits qubits, Rows matrix);

/// Emits the gates that exchange two basis states, and leave all others alone.
void emit_transposition(Circuit& circuit, Qubits qubits, const std::vector<bool>& one,
                        const std::vector<bool>& other);

/// Returns exp(i t A).
Rows exponential(Rows hermitian, double t);

}  // namespace hugrun::ops::pytket
