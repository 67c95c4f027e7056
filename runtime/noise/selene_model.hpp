#pragma once

#include "runtime/noise/model.hpp"

namespace hugrun::quantum {

/// Returns Selene's depolarizing and leakage models, on the native gates of the platform.
std::unique_ptr<NoiseModel> make_selene_model(const Noise& noise, Platform platform);

}  // namespace hugrun::quantum
