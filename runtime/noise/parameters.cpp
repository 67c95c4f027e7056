#include "runtime/noise/parameters.hpp"

#include "runtime/noise/model.hpp"

namespace hugrun::quantum {
namespace {

template <auto kMember>
constexpr NoiseParameter parameter(std::string_view name) {
    return {name, [](const Noise& noise) { return std::optional<double>(noise.*kMember).value_or(0); },
            [](Noise& noise, double probability) { noise.*kMember = probability; }};
}

constexpr NoiseParameter kParameters[] = {
    parameter<&Noise::p_1q>("p_1q"),
    parameter<&Noise::p_rz>("p_rz"),
    parameter<&Noise::p_2q>("p_2q"),
    parameter<&Noise::p_meas>("p_meas"),
    parameter<&Noise::p_init>("p_init"),
    parameter<&Noise::p_leak>("p_leak"),
    parameter<&Noise::leak_measurement_bias>("leak_measurement_bias"),
};

}  // namespace

std::span<const NoiseParameter> noise_parameters() { return kParameters; }

void check(const Noise& noise) {
    for (const NoiseParameter& parameter : kParameters)
        require_probability(parameter.name, parameter.get(noise));
}

}  // namespace hugrun::quantum
