#pragma once

#include <functional>

#include "runtime/analysis/bits.hpp"

namespace hugrun::analysis {

/// The joint values that some bits take. A function that can only be called on plain values, such as a
/// module's, is called for each case, and its answers are turned back into bits.
class Cases {
  public:
    /// Finds the cases where `guard` holds. Returns nothing if there are too many, or if a bit is lost.
    static std::optional<Cases> of(Bits& bits, std::vector<Bit> values, Bit guard);

    /// Lists for each case the indices of the bits that are true, in rising order.
    std::vector<std::vector<std::uint32_t>> ones;

    /// Returns the bit that has this value in each case.
    Bit bit_with(const std::function<bool(std::size_t)>& value_in_case) const;

  private:
    /// A node of a decision tree. It is a leaf, with a case in `low`, if its two children are equal.
    struct Node {
        Bits::Variable variable;
        std::uint32_t low;
        std::uint32_t high;
    };
    class Finder;

    explicit Cases(Bits& bits) : bits_(&bits) {}

    Bits* bits_;
    std::vector<Node> tree_;  // Children come before their parent.
};

}  // namespace hugrun::analysis
