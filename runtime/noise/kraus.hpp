#pragma once

#include <array>
#include <vector>

#include "runtime/gates/matrix.hpp"

namespace hugrun::quantum {

/// A channel on one or two qubits, given by its Kraus operators.
class KrausChannel {
  public:
    /// A square matrix, by rows. The first qubit is the highest bit of an index.
    using Operator = std::vector<std::complex<double>>;

    /// A matrix on one wire, under the control of others. The channel's qubits are the first wires, in order,
    /// and the scratch qubits follow.
    struct Gate {
        Matrix matrix;
        unsigned target;
        /// A bit for each wire that must be 1.
        unsigned controls = 0;
    };

    /// Each operator has 4 entries, or each has 16.
    explicit KrausChannel(const std::vector<Operator>& operators);

    unsigned qubits() const { return qubits_; }
    /// Returns the largest entry by which the sum of K* K differs from the identity.
    double defect() const { return defect_; }

    /// Returns the probabilities of the Pauli channel that twirling gives, by `Fault::pauli_code`.
    const std::array<double, 16>& twirled() const { return twirled_; }
    /// Returns whether it is that Pauli channel.
    bool is_pauli() const { return is_pauli_; }

    /// The channel is this circuit, on scratch qubits that start in |0> and are then measured. The outcome is
    /// the index of the operator that has acted. So any simulator can run it, with no support of its own.
    const std::vector<Gate>& circuit() const { return circuit_; }
    unsigned scratch_qubits() const { return scratch_qubits_; }

  private:
    void twirl(const std::vector<Operator>& operators);
    void dilate(const std::vector<Operator>& operators);
    void add_gate(const Matrix& matrix, unsigned state, unsigned target_bit);

    unsigned qubits_;
    unsigned scratch_qubits_;
    double defect_ = 0;
    std::array<double, 16> twirled_ = {};
    bool is_pauli_ = true;
    std::vector<Gate> circuit_;
    /// While the circuit is built: the bits of an index whose wires an X has inverted.
    unsigned inverted_ = 0;
};

}  // namespace hugrun::quantum
