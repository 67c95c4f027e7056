#pragma once

#include "runtime/analysis/timeline.hpp"

namespace hugrun::analysis {

/// Holds what a trace gives its decoders and outputs, in a form in which two traces can be compared. Each bit
/// is a hash of its causal past: the gates, noise and measurements that can affect it. The numbers of qubits
/// and of measurements have no part in it, and neither has an attempt that left no mark.
class History {
  public:
    /// A decode, or an output.
    struct Item {
        std::uint64_t hash = 0;
        /// The steps whose bits it has.
        std::vector<std::size_t> steps;
    };

    explicit History(const Timeline& timeline);

    /// Lists the bits that are enqueued for each read of corrections. Those that are never read are left out.
    std::vector<Item> decodes;
    std::vector<Item> outputs;
};

/// Returns the measurements that a bit depends on.
std::vector<std::uint32_t> measurements_of(const Symbols& symbols, Bit bit);

/// Returns for each step whether it is in the causal past of these measurements.
std::vector<bool> causal_past(const Timeline& timeline, std::span<const std::uint32_t> measurements);

}  // namespace hugrun::analysis
