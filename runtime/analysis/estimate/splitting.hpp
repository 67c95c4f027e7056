#pragma once

#include "runtime/analysis/estimate/interval.hpp"
#include "runtime/analysis/estimate/trial.hpp"

namespace hugrun::estimation {

/// Estimates the probability that a shot fails by following failing shots from strong noise down to the true
/// noise. This is splitting, in the form of sequential Monte Carlo.
///
/// It starts where faults are so many times likelier that failures can be sampled directly. A *population* of
/// such failures is then taken through ever weaker noise. At each level a shot is weighed by how much less
/// likely it has become, and the mean weight is the factor by which the failure rate has fallen. Shots are
/// then copied in proportion to their weights, and Metropolis steps change their faults while they still
/// fail.
///
/// A population's product of factors is unbiased however slowly the steps mix. The interval comes from the
/// spread of many independent populations.
class Splitting {
  public:
    /// `usual_path` is the median length of a path. Noise is made stronger only up to the time `horizon`, so
    /// that a loop which repeats until it has no faults still ends.
    Splitting(Sampler& sampler, Random& random, double usual_path, double horizon)
        : sampler_(sampler), random_(random), usual_path_(usual_path), horizon_(horizon) {}

    /// Looks for the weakest noise in which this many shots have enough failures. Returns whether there is
    /// any.
    bool find_start(std::size_t shots);
    /// Takes a round of populations from the start to the true noise. Their size suits this relative error.
    void advance(double relative_error);

    Interval interval() const { return mean_of(replicates_); }
    /// The first round is too small to be trusted, and only says how large the next should be.
    bool is_past_first_round() const { return rounds_ > 1; }

  private:
    /// Replaces the faults that fall in a region of time, each with some probability, or shifts one fault.
    struct Move {
        /// Returns the probability with which a fault at this time is replaced.
        double share_at(double time) const;
        /// Returns the integral of that from 0 to this time.
        double share_before(double time) const;

        /// The region is the first `width` of each period, and time 0 is `phase` into one. Both are from 0
        /// to 1.
        double period = 1;
        double phase = 0;
        double width = 0;
        double share = 0;
    };

    void draw_at(double strength, Trial& trial);
    std::vector<double> start_populations(std::size_t size);
    double next_strength(double strength) const;
    void resample(double from, double to, std::span<double> estimates);
    Move propose(const TrialResult& from, double strength, Trial& trial);
    double acceptance(const TrialResult& from, const Move& move, const Trial& trial, double strength) const;
    void step(double strength);

    Sampler& sampler_;
    Random& random_;
    double usual_path_;
    double horizon_;
    /// At the start, faults are this many times likelier than they truly are, and this share of shots fail.
    double first_strength_ = 1;
    double first_rate_ = 0;

    /// The populations of a round lie one after another.
    std::vector<TrialResult> shots_;
    std::vector<Trial> trials_;
    std::vector<Replicate> replicates_;
    std::size_t rounds_ = 0;
    std::size_t population_size_ = 0;
};

}  // namespace hugrun::estimation
