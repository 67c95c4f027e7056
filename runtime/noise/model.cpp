#include "runtime/noise/model.hpp"

#include "extension/fail.hpp"
#include "runtime/noise/selene_model.hpp"

namespace hugrun::quantum {

std::unique_ptr<NoiseModel> make_noise_model(const SimulationOptions& options) {
    return make_selene_model(options.noise, options.platform);
}

void require_probability(std::string_view name, double value) {
    if (!(value >= 0 && value <= 1))
        fail(Code::InvalidOption, "{} is a probability, from 0 to 1, and cannot be {}", name, value);
}

void check(const SimulationOptions& options) {
    const Noise& noise = options.noise;
    const std::pair<std::string_view, double> probabilities[] = {
        {"p_1q", noise.p_1q},
        {"p_rz", noise.p_rz.value_or(0)},
        {"p_2q", noise.p_2q},
        {"p_meas", noise.p_meas},
        {"p_init", noise.p_init},
        {"p_leak", noise.p_leak},
        {"leak_measurement_bias", noise.leak_measurement_bias},
        {"coin_bias", options.coin_bias}};
    for (const auto& [name, value] : probabilities) require_probability(name, value);
    if (!(options.angle_tolerance >= 0 && options.angle_tolerance <= 0.5))
        fail(Code::InvalidOption, "angle_tolerance is from 0 to 0.5, and cannot be {}",
             options.angle_tolerance);
}

}  // namespace hugrun::quantum
