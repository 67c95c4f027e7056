#pragma once

#include <optional>
#include <span>

#include "runtime/states/stabilizer/tableau.hpp"

namespace hugrun::quantum {

/// A set of virtual qubits, with as many words as half a row of the tableau.
using QubitSet = std::vector<Word>;

/// A Pauli on the *virtual* qubits, those to which the tableau's Clifford is applied. Like a row of the
/// tableau, it is i^phase X^x Z^z, and its bits are the words of x and then those of z.
struct VirtualPauli {
    std::vector<Word> bits;
    unsigned phase = 0;

    /// Returns X, Y or Z on one qubit.
    static VirtualPauli single(std::size_t words, std::size_t qubit, Pauli pauli);

    std::size_t words() const { return bits.size() / 2; }
    Word* xs() { return bits.data(); }
    Word* zs() { return bits.data() + words(); }
    const Word* xs() const { return bits.data(); }
    const Word* zs() const { return bits.data() + words(); }

    /// Makes room for more qubits.
    void widen(std::size_t words);
    /// Multiplies it from the right.
    void multiply(const VirtualPauli& right);
    bool anticommutes(const VirtualPauli& other) const;
    /// Sets the phase so that it is a product of X, Y and Z with a positive sign.
    void make_positive();
    /// Returns the sign of a Hermitian Pauli, as a product of X, Y and Z.
    bool is_negative() const;

    /// Returns the first qubit outside the set on which it has X or Y.
    std::optional<std::size_t> first_x_outside(const QubitSet& set) const;
    /// Drops its Z on the qubits outside the set, which changes nothing where those are in |0>.
    void drop_z_outside(const QubitSet& set);
    /// Lists the qubits on which it is not the identity.
    std::vector<std::size_t> support() const;

    friend bool operator==(const VirtualPauli& a, const VirtualPauli& b) {
        return a.bits == b.bits && (a.phase - b.phase) % 4 == 0;
    }
};

/// A Clifford gate G on the virtual qubits, by which a tableau's Clifford C becomes C G. Each virtual Pauli P
/// then becomes G* P G, and the virtual state must get the inverse of G.
class BasisChange {
  public:
    /// Returns exp(-i pi/4 axis).
    static BasisChange quarter_turn(VirtualPauli axis) { return {std::move(axis), kNoQubit}; }
    /// Returns the quarter turn that takes a Pauli to a goal with which it anticommutes.
    static BasisChange turning(const VirtualPauli& pauli, const VirtualPauli& goal);
    /// Returns the controlled Pauli that clears a Pauli from all qubits but one, on which it has X or Y. That
    /// qubit is the control, so a state in which it is 0 does not change.
    static BasisChange isolating(VirtualPauli pauli, std::size_t qubit);

    /// Returns the axis of a quarter turn, or the Pauli that is under a control.
    const VirtualPauli& axis() const { return pauli_; }
    /// Returns the control, or `kNoQubit`.
    std::size_t control() const { return control_; }

    void apply(VirtualPauli& pauli) const { pauli.phase += apply(pauli.bits.data(), pauli.words()); }
    void apply(Tableau& tableau) const;

  private:
    BasisChange(VirtualPauli pauli, std::size_t control) : pauli_(std::move(pauli)), control_(control) {}

    /// Changes the bits of a row, and returns what to add to its phase.
    unsigned apply(Word* row, std::size_t words) const;

    VirtualPauli pauli_;
    std::size_t control_;
};

/// Returns quarter turns that take pairs of Paulis, the X and the Z of independent qubits, to plain X and Z
/// on the given qubits. There are at most four for each pair.
std::vector<BasisChange> turns_to_plain(std::vector<VirtualPauli> pairs, std::span<const std::size_t> qubits);

/// Returns what a product of physical Paulis is on the virtual qubits. The tableau has room for them.
VirtualPauli to_virtual(const Tableau& tableau, const PauliString& paulis);
/// Returns what a virtual Pauli is on the physical qubits, up to its sign.
PauliString to_physical(const Tableau& tableau, const VirtualPauli& pauli);

}  // namespace hugrun::quantum
