// Estimating a failure rate that is too small to sample directly.
//
// A site that a fault strikes with probability p has the *hazard* -log(1 - p). Lay the hazards of the sites
// that a shot passes end to end, in the order in which it passes them, and call the distance along that line
// *time*. The faults of a shot are then a Poisson process of rate 1 in time, whichever path the shot takes
// and however its faults change that path. Each method chooses the times of faults in another way, and weighs
// a shot by how much likelier that has made it.
//
// estimator.cpp chooses among direct sampling, fault_counts.hpp and splitting.hpp, which single_faults.hpp
// completes. They all run shots through the `Sampler` below, which uses a `FaultPlacer` to turn times into
// faults.

#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "runtime/noise/script.hpp"

namespace hugrun::estimation {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

/// A channel that strikes at least this often is a *coin*, and is treated like a random outcome of a
/// measurement: it takes no time, and is always drawn with its true probability.
inline constexpr double kLeastCoinProbability = 0.5;
/// The terms of such a channel that are rarer than this are no part of the coin, and stay faults.
inline constexpr double kLeastCoinTerm = 1.0 / 16;

/// A point of the Poisson process. Several that land on one site strike it once.
struct Fault {
    /// This is enough to name the fault in a trace.
    struct Effect {
        quantum::Fault fault;
        quantum::Site::Source source;
        bool is_on_pair;
    };

    Word position;
    /// This uniform random number chooses among the site's outcomes.
    std::uint32_t choice;
    /// This is what it did. It is absent if another fault at the site stands for this one.
    std::optional<Effect> effect;
    /// These are the site's hazard, and how far through it the point lies, from 0 to 1.
    double hazard;
    double fraction;
    double time;
    /// This is its index in `Trial::fixed`, or -1 if it was placed by time.
    std::int32_t fixed_index;
};

/// One term of the channel at one site.
struct PossibleFault {
    Word position;
    quantum::Fault fault;
    double probability;
};

/// A site that shots have reached before they had any fault.
struct SeenSite {
    static constexpr std::size_t kMostShots = 16;

    Word position;
    /// This has the site's faults, without its coin, as the first of the shots found them.
    quantum::Channel channel;
    /// These are the first shots that reached it, in ascending order.
    std::vector<std::uint64_t> shots;
};

enum class Verdict : std::uint8_t { Passed, Failed, Discarded };

/// What happened in one shot.
struct TrialResult {
    std::uint64_t shot = 0;
    Verdict verdict = Verdict::Passed;
    /// This is the total hazard of the shot's path.
    double length = 0;
    /// These are the faults that struck, site by site.
    std::vector<Fault> faults;
    /// These are the coins that struck.
    std::vector<Fault> coins;
    /// This is the probability of `Trial::forced` at its site, or 0 if the shot did not pass that site.
    double forced_probability = 0;
};

/// One shot, with the faults that it is to have.
struct Trial {
    /// Leaves a trial that has no fault before this time.
    void reset(double new_horizon) {
        fixed.clear();
        forced.reset();
        times.clear();
        horizon = new_horizon;
    }

    /// These strike at their positions, if the shot passes them.
    std::vector<Fault> fixed;
    /// If this is set, it is what the first of those does, in place of a random choice.
    std::optional<quantum::Fault> forced;
    /// Faults strike at these times, which are in ascending order and before the horizon.
    std::vector<double> times;
    /// From this time on, faults strike with their true probabilities.
    double horizon = 0;
    TrialResult result;
};

/// Runs trials. Each is a new shot, whose measurements have outcomes of their own.
class Sampler {
  public:
    /// The methods give `run` at most this many trials at once, except for a population of splitting.
    static constexpr std::size_t kBatch = 16'384;

    virtual ~Sampler() = default;

    /// Fills in the trials' results. Throws `Stopped` if the estimate is to end.
    virtual void run(std::span<Trial> trials) = 0;
    /// Runs the trials as copies of an earlier shot, whose number they all have. Up to their first faults,
    /// they take its path.
    virtual void replay(std::span<Trial> trials) = 0;
    /// Returns the least probability of any fault at the sites that trials have passed so far.
    virtual double rarest_fault() const = 0;
    /// Returns whether the noise may make a shot fail that has no fault, as a coherent rotation or a coin
    /// may.
    virtual bool may_fail_without_faults() const = 0;
};

/// A sampler that can also say which faults there are.
class ListingSampler : public Sampler {
  public:
    /// Returns the sites that any trial so far has reached without a fault, in an order that does not depend
    /// on the threads.
    virtual std::vector<SeenSite> seen_sites() const = 0;
};

/// A stream of random numbers, which is SplitMix64.
class Random {
  public:
    explicit Random(Word seed = 0) : seed_(seed) {}

    Word bits() { return mix(seed_, count_++); }
    std::uint32_t choice() { return static_cast<std::uint32_t>(bits()); }
    /// Returns a number between 0 and 1 that is neither.
    double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
    double exponential() { return -std::log(uniform()); }

    /// Appends the points of a Poisson process between two times.
    void add_points(double rate, double begin, double end, std::vector<double>& times) {
        double time = begin + exponential() / rate;
        while (time < end) {
            times.push_back(time);
            time += exponential() / rate;
        }
    }

  private:
    Word seed_;
    Word count_ = 0;
};

}  // namespace hugrun::estimation
