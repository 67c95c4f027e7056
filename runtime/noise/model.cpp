#include "runtime/noise/model.hpp"

#include "extension/fail.hpp"
#include "runtime/noise/parameters.hpp"
#include "runtime/noise/selene_model.hpp"

namespace hugrun::quantum {

std::unique_ptr<NoiseModel> make_noise_model(const SimulationOptions& options) {
    return make_selene_model(options.noise, options.platform);
}

void require_probability(std::string_view name, double value) {
    if (!(value >= 0 && value <= 1))
        fail(Code::InvalidOption, "{} is a probability, from 0 to 1, and cannot be {}", name, value);
}

void check(const SimulationOptions& options) { check(options.noise); }

}  // namespace hugrun::quantum
