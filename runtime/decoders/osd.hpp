#pragma once

#include "runtime/decoders/belief.hpp"

namespace hugrun::decoders {

/// Ordered statistics decoding on the CPU. It solves for the syndrome with the likeliest faults that are
/// independent, the *pivots*, and then tries forcing some of the *spare* faults to have happened too.
/// device/osd.cuh makes the same choices.
class OrderedStatistics {
  public:
    explicit OrderedStatistics(const BeliefModel& model) : model_(model) {}

    /// The beliefs are by fault. Returns false, and leaves `faults` alone, if no faults give this syndrome.
    bool solve(std::span<const Word> syndrome, std::span<const float> beliefs, Indices& faults);

  private:
    /// Sets the column to the fault's detectors, as a sum of rows' pivots.
    void reduce(Index fault, std::span<Word> column) const;
    void eliminate(Index row);
    bool is_explained() const;
    /// How much heavier the solution is with the column added, if that is less than the limit.
    std::int64_t change(std::span<const Word> column, std::int64_t forced, std::int64_t limit) const;
    Indices best_spares();

    const BeliefModel& model_;
    std::vector<Word> keys_;
    /// The row operations so far, applied to each single detector, and last to the syndrome.
    BitMatrix reduced_;
    /// One row each.
    BitMatrix column_;
    BitMatrix has_pivot_;
    BitMatrix lightens_;
    /// Each row has one pivot.
    Indices pivots_;
    std::vector<std::int32_t> changes_;
    Indices pivot_rows_;
    Indices spares_;
};

}  // namespace hugrun::decoders
