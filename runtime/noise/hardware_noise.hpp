#pragma once

#include <map>

#include "hugrun/runtime/simulation.hpp"
#include "runtime/gates/gates.hpp"
#include "runtime/noise/channel.hpp"
#include "runtime/noise/kraus.hpp"

namespace hugrun {

/// What `--noise-model` gives: Quantinuum's `HeliosErrorParams` under their JSON names, before any scaling,
/// and the keys that hugrun adds. docs/hardware-noise.md has the meaning of each.
struct HardwareNoise {
    /// A channel of the user's own, and where it acts.
    struct Attached {
        enum class Place : std::uint8_t { BeforeGate, AfterGate, BeforeMeasurement, AfterReset };

        Place place;
        /// A native gate, for the first two places.
        quantum::GateId gate = {};
        /// The faults, if `operators` is null. Otherwise it is their twirl.
        quantum::Channel faults = {};
        std::shared_ptr<const quantum::KrausChannel> operators = {};
    };

    double p_prep = 0;
    double p_prep_leak_ratio = 0;
    double p_meas_0 = 0;
    double p_meas_1 = 0;
    double p1 = 0;
    double p1_emission_ratio = 0;
    double p1_seepage_prob = 0;
    double p2 = 0;
    double p2_emission_ratio = 0;
    double p2_seepage_prob = 0;
    double p2_idle = 0;
    double przz_a = 0;
    double przz_b = 1;
    double przz_c = 0;
    double przz_d = 1;
    double przz_power = 1;
    double p_meas_crosstalk = 0;
    double p_prep_crosstalk = 0;
    double p_idle_linear_rate = 0;
    double p_idle_quadratic_rate = 0;
    double coherent_to_incoherent_factor = 1.5;
    bool coherent_dephasing = true;
    bool leak2depolar = false;
    bool crosstalk_per_gate = true;

    double scale = 1;
    double prep_scale = 1;
    double meas_scale = 1;
    double p1_scale = 1;
    double p2_scale = 1;
    double emission_scale = 1;
    double memory_scale = 1;
    double p_meas_crosstalk_scale = 1;
    double p_prep_crosstalk_scale = 1;

    // The rest are hugrun's own.

    double p_idle_leak_rate = 0;
    double one_qubit_seconds = 0;
    /// A two-qubit gate takes this long for each batch of the qubits that are allocated.
    double two_qubit_seconds = 7.9e-3;
    double qubits_per_batch = 16;
    double measure_seconds = 1.2e-3;
    double reset_seconds = 0;
    /// In seconds, by the name or the number that a program looks a module's function up by.
    std::map<std::string, double> function_latency;
    /// In seconds: for every decoder of `cudaq-qec`, and for those with these ids in its place.
    double decoder_latency = 0;
    std::map<std::uint64_t, double> latency_by_decoder;
    std::vector<Attached> channels;

    /// The text that `to_json` returns.
    std::string json;
};

}  // namespace hugrun
