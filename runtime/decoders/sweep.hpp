#pragma once

#include <string_view>

#include "runtime/decoders/wiring.hpp"

namespace hugrun::decoders {

/// One iteration of belief propagation with SIMD. The lanes of a vector are either shots, with a wiring of
/// width 1, or the places of a slice of one shot. Arrays have a vector for each slice or row, and need no
/// alignment.
struct Sweep {
    static constexpr std::size_t kMostLanes = 16;

    /// The lanes of a slice of faults that are now believed to have happened.
    struct Mark {
        Index slice;
        Index lanes;
    };

    const Wiring* wiring;
    bool is_sum_product;
    float clip;
    /// A float for each place.
    const float* priors;
    /// -0 for a detector that fired, and +0 for the others.
    const float* signs;
    /// The memory strengths are null for plain belief propagation.
    const float* strengths;
    /// These two, like the priors, end with an entry for padding: a certainty, and 0.
    float* beliefs;
    float* messages;
    /// Room for one more than there are slices of faults.
    Mark* marks;

    // For each lane. The flags are 0 or 1.
    float scales[kMostLanes];
    float starts_leg[kMostLanes];
    float starts_shot[kMostLanes];
};

/// The code for one instruction set. Each function returns the number of marks.
struct SweepKernels {
    std::string_view name;
    std::size_t lanes;
    std::size_t (*across_shots)(const Sweep& sweep);
    std::size_t (*across_graph)(const Sweep& sweep);
};

/// Returns the kernels that this processor can run, the fastest first.
std::span<const SweepKernels> available_sweeps();

}  // namespace hugrun::decoders
