#pragma once

#include <cstdint>

namespace hugrun::vm {

/// The number in [0, 1) that the random op at `position` draws in one shot. Nothing draws from a stream, so
/// a shot is the same whichever shots run beside it, and on whichever thread.
double keyed_uniform(std::uint64_t seed, std::uint64_t position, std::uint64_t shot);

}  // namespace hugrun::vm
