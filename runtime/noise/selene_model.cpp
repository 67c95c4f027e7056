#include "runtime/noise/selene_model.hpp"

#include "runtime/gates/native_gates.hpp"

namespace hugrun::quantum {
namespace {

/// The offsets of the channels. Changing one changes the shots that a seed gives.
enum Offset : Word {
    kMisreading = kFirstChannelOffset,
    kReset,
    kPair,
    /// Each side of a gate has four: depolarizing on each qubit, and then leakage on each.
    kBefore,
    kAfter = kBefore + 4,
};

/// Selene puts noise on each native gate. Depolarizing commutes with any unitary on the same qubits, so the
/// noise of a whole gate comes down to one channel for each qubit on each side of it, and one for the pair.
/// Only a gate that takes several two-qubit native gates has to be run as its native gates.
class SeleneModel final : public NoiseModel {
  public:
    SeleneModel(const Noise& noise, Platform platform) {
        after_reset.add({Channel::pauli(noise.p_init, 0, 0), kReset});
        on_reading.add({Channel::pauli(noise.p_meas, 0, 0), kMisreading});
        leakage = noise.p_leak > 0 ? Leakage::Spreads : Leakage::None;
        leaked_reads_one = noise.leak_measurement_bias;
        strikes_gates = noise.p_1q + noise.p_rz.value_or(0) + noise.p_2q + noise.p_leak > 0;
        if (!strikes_gates) return;
        const Channel on_pair = Channel::depolarizing(2, noise.p_2q);
        for (const Gate& gate : gates()) plans_.push_back(plan(gate, noise, platform, on_pair));
    }

    bool needs_natives(const Gate& gate) const override { return plans_[index_of(gate)].needs_natives; }
    const GateNoise& at_gate(const Operation& operation) override {
        return plans_[index_of(*operation.gate)].noise;
    }

  private:
    struct Plan {
        bool needs_natives;
        GateNoise noise = {};
    };
    /// What the native gates on one side of the two-qubit gate do to one qubit, all together.
    struct Probabilities {
        double depolarizing = 0;
        double leakage = 0;
    };

    static Plan plan(const Gate& gate, const Noise& noise, Platform platform, const Channel& on_pair) {
        unsigned two_qubit_gates = 0;
        Probabilities by_side_and_qubit[2][3];
        for (const Operation& native : native_gates({&gate, {0, 1, 2}}, platform)) {
            const bool is_rz = native.gate->id == GateId::Rz;
            const double fault = native.gate->qubits == 2 ? 0
                                 : is_rz                  ? noise.p_rz.value_or(noise.p_1q)
                                                          : noise.p_1q;
            const double leak = is_rz && noise.p_rz == 0.0 ? 0 : noise.p_leak;
            for (const Qubit qubit : std::span(native.qubits).first(native.gate->qubits)) {
                Probabilities& sum = by_side_and_qubit[std::min(two_qubit_gates, 1U)][qubit];
                sum.depolarizing += fault - 4 * fault * sum.depolarizing / 3;
                sum.leakage += leak - leak * sum.leakage;
            }
            two_qubit_gates += native.gate->qubits - 1;
        }
        Plan plan{two_qubit_gates > 1};
        if (plan.needs_natives) return plan;

        const bool has_pair = gate.qubits == 2 && on_pair;
        const auto add_side = [&](PlacedChannels& channels, const Probabilities* sums, Word offset) {
            for (unsigned i = 0; i < gate.qubits; ++i) {
                channels.add({Channel::depolarizing(1, sums[i].depolarizing), offset + i, i, has_pair});
                channels.add({Channel::leakage(sums[i].leakage), offset + 2 + i, i});
            }
        };
        add_side(plan.noise.before, by_side_and_qubit[0], kBefore);
        if (has_pair) plan.noise.after.add({on_pair, kPair});
        add_side(plan.noise.after, by_side_and_qubit[1], kAfter);
        return plan;
    }

    std::vector<Plan> plans_;  // By gate.
};

}  // namespace

std::unique_ptr<NoiseModel> make_selene_model(const Noise& noise, Platform platform) {
    return std::make_unique<SeleneModel>(noise, platform);
}

}  // namespace hugrun::quantum
