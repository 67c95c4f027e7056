#pragma once

#include "runtime/noise/model.hpp"

namespace hugrun::quantum {

/// Returns the model of `--noise-model`, on the native gates of either platform.
std::unique_ptr<NoiseModel> make_helios_model(std::shared_ptr<const HardwareNoise> parameters, Detail detail);

/// Returns a duration in seconds as a whole number of nanoseconds.
Word nanoseconds(double seconds);

}  // namespace hugrun::quantum
