#pragma once

#include <memory>

#include "runtime/states/mps/truncation.hpp"
#include "runtime/states/mps/wire_gate.hpp"

namespace hugrun::quantum::mps {

enum class Direction : std::uint8_t { Left, Right };

/// A matrix product state in mixed canonical form.
///
/// Each *site* has a wire and a tensor, whose entry for the left bond's index l, the wire's value v and the
/// right bond's index r is in row `l + left * v` and column `r`. The sites before the *centre* are isometries
/// from the left, and those after it from the right, so the centre alone gives probabilities and the best
/// truncation. Tensors never change once made, and copies of a chain share them.
class Chain {
  public:
    /// Makes a chain of one wire in |0>.
    explicit Chain(Wire wire) { insert(0, wire); }

    std::size_t size() const { return wires_.size(); }
    const std::vector<Wire>& wires() const { return wires_; }
    std::size_t site_of(Wire wire) const;
    std::size_t centre() const { return centre_; }
    const algebra::Matrix& tensor(std::size_t site) const { return *tensors_[site]; }
    /// Returns the dimension of the bond to the left of a site, which may be one past the last.
    std::size_t bond(std::size_t site) const { return site < size() ? tensor(site).rows() / 2 : 1; }
    std::size_t widest_bond() const;
    std::size_t bytes() const;

    /// Adds a wire in |0> before a site, or at the end.
    void insert(std::size_t site, Wire wire);
    /// Puts the sites of another chain after the last one.
    void append(Chain other, const Truncation& truncation);
    void reverse();
    void move_centre(std::size_t site, const Truncation& truncation);
    /// Sweeps the whole chain, so that each bond is as small as the state allows.
    void compress(const Truncation& truncation);

    /// Applies a unitary to one site.
    void apply(const Matrix& matrix, std::size_t site);
    /// Applies a unitary to a site and the next. The centre ends on the one in the given direction.
    void apply(const PairMatrix& gate, std::size_t site, Direction direction, Truncation& truncation);
    /// Applies a unitary to any sites, as a matrix product operator, with no swaps.
    void apply(const Terms& terms, std::span<const std::size_t> sites, Truncation& truncation);
    /// Makes a site and the next change places. The state of the wires stays the same.
    void exchange(std::size_t site, Direction direction, Truncation& truncation);

    /// Returns weights in the ratio of the probabilities that the centre's wire is 0 and 1.
    std::array<double, 2> weights() const;
    /// Removes the centre's site, and keeps the part of the state in which its wire has this value.
    void collapse(bool value);
    /// Scales the state to a weight of 1, which `append` relies on.
    void normalise();

    // Sampling takes sites off the front, and keeps for each shot a vector on the first bond that is left.
    // Meanwhile that bond is wider than 1, and the first site counts as the centre.

    /// Removes the first site, which must be the centre.
    void drop_first();
    /// Multiplies the first bond by a matrix, whose rows become its indices.
    void absorb(algebra::View matrix);

  private:
    /// Stores a tensor that has the entries in the right order, in a matrix of any shape.
    void set(std::size_t site, algebra::Matrix tensor, std::size_t left_bond);
    void erase(std::size_t site);
    /// Moves the centre to the left, across a cut that `cut` makes.
    template <class Cut>
    void step_left(const Cut& cut);

    std::vector<Wire> wires_;
    std::vector<std::shared_ptr<const algebra::Matrix>> tensors_;
    std::size_t centre_ = 0;
};

/// Multiplies a tensor's index for its wire by any matrix. The tensor's entries are in a site's order.
void apply_to_wire(const Matrix& matrix, algebra::Matrix& tensor, std::size_t left_bond);

}  // namespace hugrun::quantum::mps
