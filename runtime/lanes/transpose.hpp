#pragma once

#include <span>

#include "runtime/lanes/mask.hpp"

namespace hugrun::lanes {

/// Turns rows of a bit per lane into a record per lane, with the first row in its lowest bit. A record takes
/// whole bytes, and lane i's starts at `out + i * stride`.
void transpose(std::span<const BitRow> rows, std::uint32_t lanes, std::byte* out, std::size_t stride);

}  // namespace hugrun::lanes
