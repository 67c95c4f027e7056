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

    /// Tries each fault of these sites alone, in several shots, unless it has been tried before. Returns
    /// whether any made a shot fail.
    bool screen(std::span<const SeenSite> sites);
    /// Returns the total probability of the faults of these sites that have not been tried.
    double untried_probability(std::span<const SeenSite> sites) const;
    /// Returns the total probability of the harmful faults, which bounds that of the failures that have one.
    double harmful_probability() const;
    /// Returns the probability that a shot has a harmful fault and fails, among any other faults.
    Interval estimate(double relative_error);
    /// Returns how many of a shot's faults are harmful.
    std::size_t harmful_in(const TrialResult& shot) const;

  private:
    struct Candidate {
        PossibleFault fault;
        const SeenSite* site;
        /// This counts the shots in which it has struck.
        std::size_t strikes = 0;
    };

    std::vector<Candidate> untried(std::span<const SeenSite> sites) const;
    void try_in_new_shots(std::span<Candidate> candidates, std::size_t tries);
    void try_in_earlier_shots(std::span<Candidate> candidates, std::size_t tries);
    void note(Candidate& candidate, const TrialResult& result);

    Sampler& sampler_;
    Random& random_;
    std::vector<PossibleFault> harmful_;
    std::set<std::pair<Word, quantum::Fault>> is_harmful_;
    std::set<std::pair<Word, quantum::Fault>> is_tried_;
};

}  // namespace hugrun::estimation
