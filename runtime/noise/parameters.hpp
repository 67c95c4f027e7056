#pragma once

#include <span>
#include <string_view>

#include "hugrun/runtime/simulation.hpp"

namespace hugrun::quantum {

/// A probability in `Noise`, under the name that `--noise` gives it.
struct NoiseParameter {
    std::string_view name;
    /// Returns 0 for a parameter that is not set.
    double (*get)(const Noise& noise);
    void (*set)(Noise& noise, double probability);
};

std::span<const NoiseParameter> noise_parameters();

/// Throws `Error` unless each parameter is from 0 to 1.
void check(const Noise& noise);

}  // namespace hugrun::quantum
