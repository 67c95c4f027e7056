#pragma once

#include <set>

#include "runtime/analysis/estimate/interval.hpp"
#include "runtime/analysis/estimate/trial.hpp"

namespace hugrun::estimation {

/// Finds the faults that make a shot fail on their own, and estimates the failures that have one of those.
///
/// The other methods sample a fault in proportion to its probability. Under biased noise, they would never
/// meet one that is a million times rarer than the rest, even if it causes most failures. So here each is
/// tried in turn.
class SingleFaults {
  public:
    SingleFaults(Sampler& sampler, Random& random) : sampler_(sampler), random_(random) {}

    /// Tries each of the faults alone, in several shots. Returns whether any made a shot fail.
    bool screen(std::span<const PossibleFault> faults);
    /// Returns the probability that a shot has a harmful fault and fails, among any other faults.
    Interval estimate(double relative_error);
    /// Returns how many of a shot's faults are harmful.
    std::size_t harmful_in(const TrialResult& shot) const;

  private:
    Sampler& sampler_;
    Random& random_;
    std::vector<PossibleFault> harmful_;
    std::set<std::pair<Word, quantum::Fault>> is_harmful_;
};

}  // namespace hugrun::estimation
