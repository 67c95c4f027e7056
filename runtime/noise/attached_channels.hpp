#pragma once

#include "extension/json.hpp"
#include "runtime/noise/hardware_noise.hpp"

namespace hugrun::quantum {

/// Reads the list under a noise model's key `channels`. Throws `Error`, with the place, for a bad entry.
std::vector<HardwareNoise::Attached> read_attached_channels(const JsonView& list);

}  // namespace hugrun::quantum
