#pragma once

#include <span>
#include <vector>

#include "runtime/analysis/count/totals.hpp"
#include "runtime/lanes/mask.hpp"

namespace hugrun::analysis {

/// Keeps a count for each lane of a group. The counts are bit-sliced, so adding to the lanes of a mask costs
/// about what a gate on them does.
class LaneCounter {
  public:
    /// Sets every count to zero, for a group of this many lanes.
    void start(std::uint32_t size);
    void add_to_all(std::uint64_t amount) { common_ += amount; }
    void add(const lanes::Mask& mask, std::uint64_t amount);

    /// Adds a multiple of each lane's count in another counter.
    void add(const LaneCounter& other, std::uint64_t factor);

    Totals totals() const;

  private:
    std::size_t words() const { return (size_ + 63) / 64; }
    /// Adds to the lanes whose bits are set in these words, of which the first is word `begin` of the group.
    void add(std::span<const Word> bits, std::size_t begin, std::uint64_t amount);
    /// Returns the largest or the smallest number that the planes spell in any lane.
    std::uint64_t extreme(bool is_largest) const;

    std::uint32_t size_ = 0;
    /// A lane's count is this plus the number whose bit p it has in plane p.
    std::uint64_t common_ = 0;
    std::vector<std::vector<Word>> planes_;
    std::vector<Word> carries_;
};

}  // namespace hugrun::analysis
