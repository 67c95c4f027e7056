#include "runtime/noise/model.hpp"

#include "extension/fail.hpp"
#include "runtime/noise/helios_model.hpp"
#include "runtime/noise/parameters.hpp"
#include "runtime/noise/selene_model.hpp"

namespace hugrun::quantum {

const PlacedChannel& NoiseModel::after_exposure(ExposureKind /*kind*/, Word /*amount*/) const {
    static const PlacedChannel none{};
    return none;
}

std::unique_ptr<NoiseModel> make_noise_model(const SimulationOptions& options, Detail detail) {
    const Noise& noise = options.noise;
    const bool has_probabilities = noise.p_1q + noise.p_rz.value_or(0) + noise.p_2q + noise.p_meas +
                                       noise.p_init + noise.p_leak + noise.leak_measurement_bias >
                                   0;
    if (noise.model && has_probabilities)
        fail(Code::InvalidOption,
             "the noise and the noise model are two models of the same errors; give only one");
    if (options.error_model && (noise.model || has_probabilities || !options.qubit_limit))
        fail(Code::InvalidOption, "an error-model plugin needs a limit on qubits, and no other noise");
    if (noise.model) return make_helios_model(noise.model, detail);
    return make_selene_model(options.noise, options.platform);
}

void require_probability(std::string_view name, double value) {
    if (!(value >= 0 && value <= 1))
        fail(Code::InvalidOption, "{} is a probability, from 0 to 1, and cannot be {}", name, value);
}

void check(const SimulationOptions& options) { check(options.noise); }

}  // namespace hugrun::quantum
