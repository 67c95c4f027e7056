#pragma once

#include "hugrun/runtime/resources.hpp"

namespace hugrun::analysis {

/// Says how hard `count_without_simulating` tries.
enum class Effort : std::uint8_t {
    /// Sampling is still to be tried, so it soon gives up, and also gives up wherever a shot might panic.
    Quick,
    /// The program cannot be sampled. Shots that would panic are left out, and so is the code after the last
    /// operation that counts. Pauli gates may depend on outcomes, and then get only bounds.
    Full,
};

/// Returns the counts of a program in which every shot performs the same operations, whatever its outcomes.
/// Throws `Error`, with the place, if it cannot show that.
ResourceCounts count_without_simulating(const Program& program, const RunOptions& options, Effort effort);

}  // namespace hugrun::analysis
