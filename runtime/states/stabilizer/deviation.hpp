#pragma once

#include "runtime/states/stabilizer/virtual_pauli.hpp"

namespace hugrun::quantum {

/// A stabilizer state of the virtual qubits that is close to |0...0>: the product of (1 + G) over a few
/// commuting Paulis G, times |0...0>. Those are its *generators*, and their X parts are independent. Its
/// other stabilizers are the products of Z that commute with them all.
///
/// Each generator has a *destabilizer*, a product of Z that anticommutes with it and with no other. The cost
/// of each method grows with the number of generators, and not with the square of the number of qubits.
class Deviation {
  public:
    std::size_t size() const { return size_; }
    std::size_t words() const { return words_; }
    std::size_t bytes() const { return rows_.capacity() * sizeof(Word); }
    /// Makes room for Paulis of so many words. Those given to the methods below must have just that many.
    void widen(std::size_t words);

    /// Returns whether any generator anticommutes with this product of Z. That is quicker than
    /// `find_anticommuting`, and gives the same answer.
    bool disturbs(const Word* z) const;
    /// Returns whether measuring the Pauli gives a random outcome. If so, `stabilizer` becomes one that
    /// anticommutes with it.
    bool find_anticommuting(const VirtualPauli& pauli, VirtualPauli& stabilizer) const;
    /// Returns whether a Pauli whose outcome is certain has the value -1.
    bool is_negative(const VirtualPauli& pauli) const;

    /// Projects onto the value +1 of a Pauli whose outcome is random. Returns true if only the projection
    /// onto -1 is a state of this form. It then holds that one, and `stabilizer` turns it into the other.
    bool project(const VirtualPauli& pauli, VirtualPauli& stabilizer);

    /// Follows the change of coordinates that `Tableau::collapse` makes when it measures this Pauli around
    /// this pivot. The Pauli must have the value +1 here. It may be the negative of the tableau's, and the
    /// state is then multiplied by Z on the pivot.
    void follow_collapse(const VirtualPauli& pauli, std::size_t pivot);

    VirtualPauli generator(std::size_t index) const;
    VirtualPauli destabilizer(std::size_t index) const;
    /// The caller keeps the rules above.
    void add(const VirtualPauli& generator, const Word* destabilizer);

  private:
    /// A row holds a generator's x and z, its destabilizer, and then its phase.
    std::size_t stride() const { return 3 * words_ + 1; }
    Word* row(std::size_t index) { return rows_.data() + index * stride(); }
    const Word* row(std::size_t index) const { return rows_.data() + index * stride(); }
    Word* destabilizer_in(std::size_t index) { return row(index) + 2 * words_; }

    /// Returns whether the generator is among those whose X parts add up to `x`, if any do.
    bool is_term_of(std::size_t index, const Word* x) const;
    std::size_t first_anticommuting(const VirtualPauli& pauli) const;
    void multiply(std::size_t index, const VirtualPauli& by);
    void replace(std::size_t index, const VirtualPauli& pauli);
    void remove(std::size_t index);

    std::vector<Word> rows_;
    std::uint32_t words_ = 0;
    std::uint32_t size_ = 0;
};

}  // namespace hugrun::quantum
