#pragma once

#include "runtime/gates/clifford.hpp"
#include "runtime/states/stabilizer/bit_rows.hpp"

namespace hugrun::quantum {

class StateVector;

/// A stabilizer state T|0...0>, kept as the inverse of the Clifford T: for each qubit, what T* X T and T* Z T
/// are. A gate then multiplies rows, and a measurement whose outcome is certain reads one. Qubits beyond
/// those that a gate has touched are in |0> and take no room.
class Tableau {
  public:
    void apply(const Clifford& gate, Qubit qubit);
    void apply(Pauli pauli, Qubit control, Qubit target);
    void apply(const ControlledPauli& gate, Qubit control, Qubit target);
    /// Makes room for so many qubits, which does not change the state.
    void grow(std::size_t qubits);

    std::optional<bool> known_value(Qubit qubit) const;
    /// Projects a qubit whose value is not known onto 0. Returns a stabilizer of the earlier state that takes
    /// the new one to that of the other outcome.
    PauliString collapse(Qubit qubit);

    /// Returns 1, -1 or 0. The tableau must have room for the qubits.
    double expectation(const PauliString& pauli) const;

    /// Returns the Pauli that takes this state to the other, if there is one. Both may grow.
    std::optional<PauliString> pauli_to(Tableau& other);
    /// Returns one of the state's independent stabilizers, of which there is one for each qubit, and whether
    /// its sign is negative.
    std::pair<PauliString, bool> generator(Qubit index) const;
    /// Writes the state into a new vector that has these qubits. Throws `Error` if that would be too large.
    void write(StateVector& vector) const;

    std::size_t bytes() const { return bits_.size() * sizeof(Word); }

    // The near-Clifford simulator and `Deviations` work on the rows.

    std::size_t qubit_count() const { return qubits_; }
    /// Returns the number of words in each half of a row.
    std::size_t words() const { return words_; }
    std::uint8_t& phase(std::size_t index) { return phases_[index]; }
    /// Returns the coordinate that `collapse` would turn the measurement of this qubit into.
    std::size_t pivot(Qubit qubit) const;
    /// Row 2q is for X on qubit q, and row 2q + 1 for Z. A row stands for i^phase X^x Z^z, and is the words
    /// of x and then those of z.
    Word* row(std::size_t index) { return bits_.data() + 2 * words_ * index; }
    const Word* row(std::size_t index) const { return bits_.data() + 2 * words_ * index; }

    /// Multiplies a row from the right by the row `by`, and returns what that adds to its phase.
    unsigned multiply(Word* product, std::size_t by) const;
    /// Computes T* P T, with P as X^x Z^z. Returns its phase, and leaves its bits in `product`.
    unsigned image(const PauliString& pauli, Word* product) const;
    /// Returns T P T*, up to its sign, for the Pauli P that anticommutes with the rows that the test picks.
    template <class Anticommutes>
    PauliString physical_pauli(const Anticommutes& anticommutes) const {
        // There is no branch on the bits, since the processor could not predict it.
        PauliString found(qubits_);
        std::size_t count = 0;
        const Word* of_x = row(0);
        for (std::size_t qubit = 0, stride = 2 * words_; qubit < found.size(); ++qubit, of_x += 2 * stride) {
            const Pauli pauli = pauli_of(anticommutes(of_x + stride), anticommutes(of_x));
            found[count] = {qubit, pauli};
            count += pauli != Pauli::I ? 1 : 0;
        }
        found.resize(count);
        return found;
    }

  private:
    /// Returns the Pauli that T makes of Z on this qubit, up to its sign.
    PauliString stabilizer(std::size_t index) const;

    std::size_t qubits_ = 0;
    std::size_t words_ = 0;
    std::vector<Word> bits_;
    std::vector<std::uint8_t> phases_;  // Modulo 4.
};

}  // namespace hugrun::quantum
