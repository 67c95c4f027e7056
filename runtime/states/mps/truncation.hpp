#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "runtime/states/algebra/algebra.hpp"
#include "runtime/states/mps/trial.hpp"

namespace hugrun::quantum::mps {

/// An exact run drops at most this share of the state's weight at a cut.
inline constexpr double kExactTolerance = 1e-16;

/// A larger bond than this is refused, unless the user has set a limit.
inline constexpr std::size_t kMostBond = 512;

/// Is thrown when a chain's bonds grow past what a run allows.
struct TooEntangled {
    std::size_t bond;
    /// If this is false, the limit was on the bond or on the work, and the user can lift it.
    bool lacks_memory = false;
};

/// Decides what is kept where a chain is cut in two, and records what that has cost.
struct Truncation {
    std::optional<std::size_t> max_bond = {};
    /// The share of the weight that a cut may drop, although `max_bond` has room for it.
    double tolerance = 0;
    /// Once this is set, cuts throw `Stopped`.
    const std::atomic<bool>* stop = nullptr;
    /// If this is set, it is charged for each cut.
    Trial* trial = nullptr;
    double exact_tolerance = kExactTolerance;
    /// `cut` throws `TooEntangled` rather than leave a bond this large.
    std::size_t refused_bond = SIZE_MAX;
    std::size_t most_bytes = SIZE_MAX;

    /// The product of the shares that the cuts have kept. Exact cuts count as 1.
    double fidelity = 1;

    /// Factorises the matrix at a chain's centre, whose singular values are the state's Schmidt coefficients.
    /// The product of the factors has the weight that the matrix had.
    algebra::Factorisation cut(algebra::Matrix centre);
    /// Does the same whatever the limits are, and drops only `exact_tolerance` of the weight, times a margin.
    algebra::Factorisation cut_exactly(algebra::Matrix centre, double margin = 1) const;
    /// Drops the least Schmidt coefficients of an exact cut, as far as the limits ask.
    algebra::Factorisation truncated(algebra::Factorisation exact);
};

}  // namespace hugrun::quantum::mps
