#include "runtime/noise/faults.hpp"

#include "extension/fail.hpp"
#include "runtime/gates/native_gates.hpp"
#include "runtime/lanes/kernels.hpp"

namespace hugrun::quantum {
namespace {

using Source = Channel::Source;

/// Offsets from an op's position. Its own measurement comes first.
enum Draw : Word {
    kLeakedReading = lanes::kPositionsPerDraw,
    kMisreading = 2 * lanes::kPositionsPerDraw,
    kReset,
    kPair,
    kBefore,
    kAfter = kBefore + 4,
};

/// One of `count` Paulis, or pairs of them, that are not the identity.
unsigned pick(std::uint32_t choice, unsigned count) {
    return 1 + static_cast<unsigned>(Word{choice} * count >> 32);
}

void require_probability(std::string_view name, double value) {
    if (!(value >= 0 && value <= 1))
        fail(Code::InvalidOption, "{} is a probability, from 0 to 1, and cannot be {}", name, value);
}

}  // namespace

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

Faults::Faults(const SimulationOptions& options, lanes::Draws& draws, Frames& frames)
    : noise_(options.noise),
      draws_(draws),
      frames_(frames),
      pair_(noise_.p_2q),
      measurement_(noise_.p_meas),
      reset_(noise_.p_init) {
    if (noise_.p_1q + noise_.p_rz.value_or(0) + noise_.p_2q + noise_.p_leak == 0) return;
    for (const Gate& gate : gates()) plans_.push_back(plan(gate, options.platform));
}

Faults::Plan Faults::plan(const Gate& gate, Platform platform) const {
    Plan plan;
    double depolarizing[2][3] = {};
    double leakage[2][3] = {};
    for (const Operation& native : native_gates({&gate, {0, 1, 2}}, platform)) {
        const unsigned stage = std::min(plan.entanglers, 1U);
        const bool is_rz = native.gate->id == GateId::Rz;
        const double fault = native.gate->qubits == 2 ? 0
                             : is_rz                  ? noise_.p_rz.value_or(noise_.p_1q)
                                                      : noise_.p_1q;
        const double leak = is_rz && noise_.p_rz == 0.0 ? 0 : noise_.p_leak;
        for (const Qubit qubit : std::span(native.qubits).first(native.gate->qubits)) {
            depolarizing[stage][qubit] += fault - 4 * fault * depolarizing[stage][qubit] / 3;
            leakage[stage][qubit] += leak - leak * leakage[stage][qubit];
        }
        plan.entanglers += native.gate->qubits - 1;
    }
    for (unsigned i = 0; i < 4; ++i) {
        plan.stages[i / 2].depolarizing[i % 2] = lanes::Rate(depolarizing[i / 2][i % 2]);
        plan.stages[i / 2].leakage[i % 2] = lanes::Rate(leakage[i / 2][i % 2]);
    }
    return plan;
}

void Faults::follow_script(const Channel& channel) {
    for (const auto& [lane, paulis] : script->strikes(channel)) {
        frames_.flip(channel.qubits[0], paulis[0], lane);
        if (channel.is_pair()) frames_.flip(channel.qubits[1], paulis[1], lane);
    }
}

void Faults::strike(Source side, const Operation& operation, Word position) {
    const Stage& stage = plans_[index_of(*operation.gate)].stages[side == Source::AfterGate ? 1 : 0];
    for (unsigned i = 0; i < 2; ++i) {
        const Qubit qubit = operation.qubits[i];
        if (stage.depolarizing[i] && script != nullptr) {
            const double third = stage.depolarizing[i].probability() / 3;
            follow_script({side, {qubit, kNoQubit}, {third, third, third}, position + i, operation.gate});
        } else if (stage.depolarizing[i]) {
            for (const auto [lane, choice] : draws_.hits(position + i, stage.depolarizing[i]))
                frames_.flip(qubit, static_cast<Pauli>(pick(choice, 3)), lane);
        }
        if (stage.leakage[i]) {
            for (const auto [lane, choice] : draws_.hits(position + 2 + i, stage.leakage[i]))
                frames_.leaked(qubit)[lane / 64] |= Word{1} << lane % 64;
        }
    }
}

void Faults::strike_pair(Qubit a, Qubit b, const lanes::Rate& rate, Word position, const Gate* gate) {
    if (!rate) return;
    if (script != nullptr) {
        const Source source = gate != nullptr ? Source::AfterGate : Source::Program;
        return follow_script({source, {a, b}, {rate.probability()}, position + kPair, gate});
    }
    for (const auto [lane, choice] : draws_.hits(position + kPair, rate)) {
        const unsigned pair = pick(choice, 15);
        frames_.flip(a, static_cast<Pauli>(pair % 4), lane);
        frames_.flip(b, static_cast<Pauli>(pair / 4), lane);
    }
}

void Faults::before(const Operation& operation, Word position) {
    strike(Source::BeforeGate, operation, position + kBefore);
}

void Faults::after(const Operation& operation, Word position) {
    if (operation.gate->qubits == 1) return;
    strike_pair(operation.qubits[0], operation.qubits[1], pair_, position, operation.gate);
    if (has_leakage()) frames_.spread_leakage(operation.qubits[0], operation.qubits[1]);
    strike(Source::AfterGate, operation, position + kAfter);
}

void Faults::after_reset(Qubit qubit, Word position) {
    if (!reset_) return;
    if (script != nullptr)
        return follow_script({Source::Reset, {qubit, kNoQubit}, {noise_.p_init}, position + kReset});
    for (const auto [lane, choice] : draws_.hits(position + kReset, reset_))
        frames_.flip(qubit, Pauli::X, lane);
}

void Faults::misread(Qubit qubit, Word* outcomes, const lanes::Mask& leaked, Word position) {
    if (!leaked.empty()) {
        lanes::kernels::set(leaked, false, outcomes);
        lanes::kernels::flip(draws_.below(position + kLeakedReading, noise_.leak_measurement_bias, leaked),
                             outcomes);
    }
    if (!measurement_) return;
    const auto flip = [outcomes](const auto& hits) {
        for (const auto& hit : hits) outcomes[hit.lane / 64] ^= Word{1} << hit.lane % 64;
    };
    position += kMisreading;
    if (script == nullptr) return flip(draws_.hits(position, measurement_));
    flip(script->strikes({Source::Measurement, {qubit, kNoQubit}, {noise_.p_meas}, position}));
}

const lanes::Rate& Faults::rate_of(double probability) {
    constexpr std::size_t kMostKept = 4096;
    if (rates_.size() == kMostKept) rates_.clear();
    return rates_.try_emplace(probability, probability).first->second;
}

void Faults::pauli_channel(Qubit qubit, double x, double y, double z, Word position) {
    for (const double each : {x, y, z}) require_probability("each term of a Pauli channel", each);
    const double total = x + y + z;
    // Thirds of 1 may add up to a little more.
    if (total > 1 + 1e-12) require_probability("the sum of a Pauli channel's terms", total);
    if (total == 0) return;
    if (script != nullptr)
        return follow_script({Source::Program, {qubit, kNoQubit}, {x, y, z}, position + kBefore});
    for (const auto [lane, choice] : draws_.hits(position + kBefore, rate_of(std::min(total, 1.0)))) {
        const double drawn = (choice + 0.5) * 0x1p-32 * total;
        frames_.flip(qubit, drawn < x ? Pauli::X : drawn < x + y ? Pauli::Y : Pauli::Z, lane);
    }
}

void Faults::depolarize(Qubit a, Qubit b, double probability, Word position) {
    require_probability("the strength of a depolarizing channel", probability);
    strike_pair(a, b, rate_of(probability), position, nullptr);
}

}  // namespace hugrun::quantum
