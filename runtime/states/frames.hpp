#pragma once

#include "hugrun/graph/detail/table.hpp"
#include "runtime/gates/clifford.hpp"
#include "runtime/lanes/lanes.hpp"

namespace hugrun::quantum {

/// For each lane, the Pauli that takes the state that it shares with others to its own, and which of its
/// qubits have leaked. Each is a row of bits per qubit. The methods change the active lanes, unless given a
/// mask.
class Frames {
  public:
    /// The two rows that hold one qubit's Paulis.
    struct Rows {
        Word* x;
        Word* z;

        void flip(Pauli pauli, lanes::Lane lane) const {
            x[lane / 64] ^= static_cast<Word>(has_x(pauli)) << lane % 64;
            z[lane / 64] ^= static_cast<Word>(has_z(pauli)) << lane % 64;
        }
    };

    explicit Frames(const lanes::Lanes& lanes) : lanes_(lanes) {}

    /// Prepares for a new group, which has no qubits.
    void start(bool with_leakage);
    /// A qubit's rows are arbitrary until it is cleared.
    void clear(Qubit qubit);

    Word* x(Qubit qubit) { return rows_.data() + qubit * stride_; }
    Word* z(Qubit qubit) { return x(qubit) + words_; }
    Word* leaked(Qubit qubit) { return x(qubit) + 2 * words_; }
    Rows rows(Qubit qubit) { return {x(qubit), z(qubit)}; }

    void flip(Qubit qubit, Pauli pauli, const lanes::Mask& mask);
    void flip(const PauliString& paulis, const lanes::Mask& mask);
    void flip(Qubit qubit, Pauli pauli, lanes::Lane lane) { rows(qubit).flip(pauli, lane); }

    /// Writes a bit for each active lane: whether its frame anticommutes with the Pauli.
    void find_anticommuting(const PauliString& paulis, Word* out);

    /// These move the frames past a gate that the shared state gets.
    void conjugate(const Clifford& gate, Qubit qubit);
    void conjugate(Pauli pauli, Qubit control, Qubit target);

    /// Where either qubit has leaked, both have.
    void spread_leakage(Qubit a, Qubit b);

  private:
    const lanes::Lanes& lanes_;
    /// These are not of the type `Word`, so the compiler knows that flipping a bit leaves them alone.
    std::uint32_t words_ = 0;
    std::uint32_t stride_ = 0;
    /// Wide rows then start on cache lines.
    detail::Table<Word> rows_;
};

}  // namespace hugrun::quantum
