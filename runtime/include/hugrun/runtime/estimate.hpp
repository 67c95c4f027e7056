#pragma once

#include "hugrun/runtime/trace.hpp"

namespace hugrun {

enum class EstimateMethod : std::uint8_t {
    /// Short trials of the others show which suits the program.
    Auto,
    /// Runs ordinary shots, and counts their failures.
    Direct,
    /// Samples shots with chosen numbers of faults, and weighs them. It suits failures that need few faults.
    FaultCount,
    /// Follows failing shots from strong noise down to the true noise. It suits failures that need many.
    Splitting,
};

/// The command and the package call the methods by these names, in the order of the enum.
inline constexpr std::string_view kEstimateMethodNames[] = {"auto", "direct", "fault-count", "splitting"};

/// A shot that fails if exactly these faults strike it. `trace_shot` replays it.
struct FailingShot {
    std::uint64_t shot = 0;
    std::vector<FaultAtSite> faults;
};

/// The rate at which a program's shots fail, among those that are not discarded.
struct Estimate {
    double rate = 0;
    /// These are the ends of the rate's 95% confidence interval.
    double low = 0;
    double high = 1;
    /// This is the standard error over the rate. It is absent until a shot has failed.
    std::optional<double> relative_error;
    double discard_rate = 0;
    /// This counts all the shots that were run, with any method.
    std::uint64_t shots = 0;
    EstimateMethod method = EstimateMethod::Direct;
    std::uint64_t seed = 0;
    /// The interval takes it that a shot cannot fail with fewer faults than this. Very many such shots
    /// passed.
    std::uint64_t fewest_faults = 0;
    /// This says why the estimate ended before it had the precision that was asked for, and is otherwise
    /// empty.
    std::string not_converged;
    /// Of the failures that were seen, this has the fewest faults.
    std::optional<FailingShot> example;
};

struct EstimateOptions {
    /// A shot fails if it outputs anything but zeros with one of these tags.
    std::vector<std::string> tags;
    /// A shot is discarded if it does so with one of these, or if it exits.
    std::vector<std::string> discards;
    /// This is the standard error to reach, as a share of the rate.
    double relative_error = 0.1;
    EstimateMethod method = EstimateMethod::Auto;
    /// By default this is 10^8, and grows as the inverse square of a relative error below 0.1.
    std::optional<std::uint64_t> max_shots;
    /// This is called on the calling thread after each batch of shots, with the estimate so far.
    std::function<void(const Estimate&)> progress;
};

/// Estimates a failure rate, which may be far too small to sample. Of `run`, it uses the seed, the arguments,
/// the simulation options, the threads and the group size; the last two never change the result. Once
/// `run.stop` is set, it soon returns what it has, as not converged.
///
/// Throws `Error` for bad options, for a program
/// that has no noise or fails without it, and if a shot panics.
Estimate estimate(const Program& program, const RunOptions& run, const EstimateOptions& options);

/// Returns one line, such as "3.5e-08 (2.9e-08 to 4.3e-08) by fault-count, from 812,000 shots".
std::string summarise(const Estimate& estimate);
/// Returns a JSON object with the members of the struct, which also says whether it has `converged`.
std::string to_json(const Estimate& estimate);

}  // namespace hugrun
