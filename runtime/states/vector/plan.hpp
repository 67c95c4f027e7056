#pragma once

#include <functional>

#include "runtime/states/vector/fusion.hpp"

namespace hugrun::quantum {

/// One trip through memory. A *tile* is the amplitudes whose indices differ only in the `local` bits. Each is
/// fetched once, and gets all the steps, whose targets are local, while it is in fast memory.
struct Pass {
    std::uint64_t local;
    std::vector<Step> steps;
};

struct TileShape {
    /// The number of local bits.
    unsigned bits;
    /// This many of the lowest bits are always local, so that a tile is made of long runs of amplitudes.
    unsigned run_bits;
};

/// This keeps the product of a pass's scales above 2^-64.
inline constexpr std::size_t kMostStepsInPass = 128;

/// Takes out steps that can come before the rest. `wants` is asked about each that could, in order, with the
/// bits that it would read. A butterfly that overtakes another takes over the twiddles that the two have in
/// common.
std::vector<Step> take_first(std::vector<Step>& steps,
                             const std::function<bool(const Step& step, std::uint64_t reads)>& wants);

/// Takes out the steps that can be done before a state of this size grows.
std::vector<Step> take_before_growth(std::vector<Step>& steps, std::uint64_t size);

/// Groups the steps into few passes, for indices of this many bits.
std::vector<Pass> plan_passes(std::vector<Step> steps, unsigned bits, TileShape shape);

}  // namespace hugrun::quantum
