// runtime/decoders: the built-in `cudaq-qec` module and its decoders.
//
// Start with `Problem` and `Decoder` below. cudaq_qec.hpp loads the module from a configuration (config/),
// and session.hpp gathers the bits that a program enqueues and decodes them in batches. belief.hpp has belief
// propagation, with code for the CPU and for a GPU (device/).
//
// To add a decoder, implement `Decoder`, and give its type and arguments in config/types.cpp.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/base/stopped.hpp"
#include "runtime/decoders/matrices.hpp"

namespace hugrun::decoders {

/// Limits of a configuration: on each of its faults, detectors and measurements, and on a matrix's ones.
inline constexpr std::size_t kMostIndices = std::size_t{1} << 24;
inline constexpr std::size_t kMostOnes = std::size_t{1} << 27;

/// The faults that may happen, and what each does.
struct Problem {
    std::size_t faults() const { return detectors_of.rows(); }
    std::size_t detectors() const { return detectors_of.columns; }
    std::size_t observables() const { return observables_of.columns; }

    /// A row for each fault: the transposes of H and O.
    SparseMatrix detectors_of;
    SparseMatrix observables_of;
    /// The probability of each fault, if they are known.
    std::vector<double> priors = {};
    /// The Stim error model that it came from, if any, which has decompositions and coordinates too.
    std::string stim_dem = {};

    // The problem of one sliding window says where it lies in the whole problem.
    std::shared_ptr<const Problem> whole = {};
    std::size_t first_detector = 0;
    /// For each fault, its index in the whole problem.
    Indices whole_faults = {};
};

/// What a decoder made of a batch of syndromes, with an entry for each.
struct Verdicts {
    /// Starts with no flips, no faults, and no shot converged.
    Verdicts(std::size_t count, const Problem& problem)
        : flips(count, problem.observables()), converged(count), faults(count) {}

    /// Sets `flips` from `faults`.
    void flip_observables(const Problem& problem) {
        for (std::size_t i = 0; i < faults.size(); ++i)
            problem.observables_of.add_rows_to(flips[i], faults[i]);
    }

    BitMatrix flips;
    std::vector<std::uint8_t> converged;
    /// Each shot's faults are in ascending order. Its list is empty if the decoder gives only the
    /// observables.
    std::vector<Indices> faults;
};

/// Decodes a batch, which has a row of detectors for each shot and is not empty. A verdict depends on nothing
/// but its own row. One thread uses it. It throws `Error`, or `Stopped`.
using Worker = std::function<Verdicts(const BitMatrix& syndromes)>;

/// Thread-safe.
class Decoder {
  public:
    virtual ~Decoder() = default;

    /// The decoder and the flag must outlive the worker.
    virtual Worker start(const StopFlag& stop) const = 0;
    /// How many shots make a batch that is efficient, but not long in coming.
    virtual std::size_t batch_size() const { return 8192; }
};

/// What the Python package brings.
struct PythonHooks {
    /// Stands for a configuration file.
    std::optional<std::string> config;
    /// Returns null for a type that it does not know. `merge_strategy` is for `pymatching`, and is empty if
    /// the configuration names none.
    std::function<std::unique_ptr<Decoder>(const std::string& type, const Problem& problem,
                                           const std::string& merge_strategy)>
        make;
};

/// Knows every syndrome that up to `depth` faults give. It answers with the fewest faults and, among equals,
/// the earliest.
std::unique_ptr<Decoder> lookup_table(Problem problem, std::size_t depth);

/// How detectors fall into rounds, and rounds into windows.
struct Windows {
    /// 0 if they do not fit.
    std::size_t rounds_in(std::size_t detectors) const {
        const std::size_t padded = detectors + 2 * (per_round - per_boundary);
        return padded % per_round == 0 && detectors >= per_boundary ? padded / per_round : 0;
    }

    std::size_t round_of(std::size_t detector) const {
        return (detector + per_round - per_boundary) / per_round;
    }

    std::size_t per_round;
    /// The detectors of the first round, and of the last.
    std::size_t per_boundary;
    std::size_t size;
    std::size_t step;
    /// Whether a window has the faults that also reach the rounds before it, and after it.
    bool straddles_start;
    bool straddles_end;
};

/// Decodes each window in turn, and keeps the faults that the next one does not have. The rounds must fit.
std::unique_ptr<Decoder> sliding_window(Problem problem, const Windows& windows,
                                        const std::function<std::unique_ptr<Decoder>(Problem)>& make_inner);

}  // namespace hugrun::decoders
