#pragma once

#include <unordered_map>

#include "runtime/analysis/estimate/interval.hpp"
#include "runtime/analysis/estimate/trial.hpp"

namespace hugrun::estimation {

/// Estimates the probability that a shot fails by sampling shots with chosen numbers of faults.
///
/// A *stratum* holds the shots that have exactly k faults in a *window* of time from 0 to L. Its probability
/// is Poisson's whatever the program does, and its faults are at uniform times. After the window, faults come
/// at their true rate. The first window is as long as a usual path. Longer ones are added when longer paths
/// are seen, so that faults in retries and in rare branches are sampled too. The strata of different windows
/// overlap, so a shot's weight is one over the number of times that all the strata together are expected to
/// sample it, per unit of its probability. This is the balance heuristic of multiple importance sampling.
///
/// A kind of shot that has not been seen to fail may yet do so. The interval therefore allows for unseen
/// failures with the greatest weight that any shot has had, and sampling goes on until that is small.
class FaultCounts {
  public:
    /// If shots usually have more faults than this, their number says too little about whether they fail.
    static constexpr double kLongestUsualPath = 8;

    /// `usual_path` is the median length of a path.
    FaultCounts(Sampler& sampler, Random& random, double usual_path);

    /// Says that every single fault has been tried. The sampler no longer reports the failures that have a
    /// harmful one, and their probability is known to be this. Relative errors are then shares of the whole.
    void follow_screening(double known) {
        is_screened_ = true;
        known_ = known;
    }

    /// Returns about how many more shots this relative error needs. That is 0 once it has been reached, and
    /// infinite until a shot has failed.
    double shots_needed(double relative_error) const;
    /// Runs a round of shots where they help most.
    void advance(double relative_error);

    Interval interval() const;
    std::uint64_t shots() const { return shots_; }
    /// Returns the length of the longest path that has been seen.
    double longest_path() const { return longest_path_; }
    /// Returns the number of faults that the interval takes every failure to need.
    std::size_t fewest_faults() const;

  private:
    struct Window {
        double length;
        /// These are the indices of its strata, by their number of faults.
        std::vector<std::size_t> strata;
    };
    struct Stratum {
        std::size_t window;
        std::size_t faults;
        double probability;
        double shots = 0;
    };
    /// This is all that a shot's weight depends on.
    struct Record {
        std::size_t stratum;
        double length;
        std::vector<double> times;
    };
    /// Says how much likelier a stratum makes a shot than it truly is.
    struct Boost {
        std::size_t stratum;
        double factor;
    };
    /// A plan has the total number of shots that each stratum is to have.
    using Plan = std::vector<double>;

    void open_strata(double least_probability);
    void sample(const Plan& plan);
    void record(std::size_t stratum, const TrialResult& result);

    std::vector<Boost> boosts_of(const Record& record) const;
    static double weight_under(const Plan& plan, std::span<const Boost> boosts);
    Plan shots_so_far() const;
    double weight_to_clear(std::size_t faults) const;
    bool is_searching() const { return failures_.empty() && known_ == 0; }
    double error_allowed(double relative_error) const { return relative_error * (known_ + interval().value); }
    double unseen_weight() const;
    double unopened_probability() const;

    Plan plan_search() const;
    Plan plan_for(double relative_error) const;
    void plan_for_unseen(double most_weight, Plan& plan) const;
    void plan_for_variance(double share, Plan& plan) const;

    Sampler& sampler_;
    Random& random_;
    std::vector<Window> windows_;
    std::vector<Stratum> strata_;
    std::vector<Trial> trials_;

    std::vector<Record> failures_;
    std::size_t fewest_failing_ = SIZE_MAX;
    /// Shots with about the same length and the same number of faults in each window have about the same
    /// weight. This has the first shot of each such kind.
    std::unordered_map<Word, Record> kinds_;
    std::vector<double> shots_by_faults_;
    bool is_screened_ = false;
    double known_ = 0;
    std::uint64_t shots_ = 0;
    double longest_path_ = 0;
};

}  // namespace hugrun::estimation
