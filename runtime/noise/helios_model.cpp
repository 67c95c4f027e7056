// Quantinuum's error model for Helios, as PECOS's `GeneralNoiseModel` reads its parameters.
// docs/hardware-noise.md says what each of them means.

#include "runtime/noise/helios_model.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_map>

#include "runtime/noise/clocks.hpp"
#include "runtime/noise/hardware_noise.hpp"

namespace hugrun::quantum {
namespace {

using Terms = std::vector<Channel::Term>;
using Place = HardwareNoise::Attached::Place;

/// The offsets of the channels. Changing one changes the shots that a seed gives.
enum Offset : Word {
    kMisreading = kFirstChannelOffset,
    kReset,
    kEmission,
    kSeepage,
    kPaulis,
    /// This has one for each qubit.
    kPhaseFlips,
    /// The sampler adds `kOffsetOfSecondExposure` to these three for a gate's second qubit.
    kWaiting = kPhaseFlips + 2,
    kDephasing,
    kCrosstalk,
    /// The offsets of the user's channels are hashes of this and their number.
    kAttached,
};

constexpr Pauli kAllPaulis[] = {Pauli::I, Pauli::X, Pauli::Y, Pauli::Z};

/// A scaled probability above 1 acts as 1.
double clamped(double probability) { return probability > 0 ? std::min(probability, 1.0) : 0; }

Pauli product(Pauli a, Pauli b) {
    return static_cast<Pauli>(static_cast<unsigned>(a) ^ static_cast<unsigned>(b));
}

/// Returns the Pauli channel, the identity included, that a native gate's inverse is when it is twirled.
Terms twirled_inverse(const Operation& native) {
    const double turned = std::norm(phase(native.angles[0] / 2).imag());
    const std::complex<double> axis = phase(native.angles[1]);
    Terms terms = {{{}, turned}};
    for (unsigned i = 0; i < native.gate->qubits; ++i) {
        for (Channel::Term term : std::exchange(terms, {})) {
            const auto add = [&](Pauli pauli, double share) {
                term.fault.paulis[i] = pauli;
                terms.push_back({term.fault, term.probability * share});
            };
            if (native.gate->angles == 1) {
                add(Pauli::Z, 1);
            } else {
                add(Pauli::X, std::norm(axis.real()));
                add(Pauli::Y, std::norm(axis.imag()));
            }
        }
    }
    terms.push_back({{}, 1 - turned});
    return terms;
}

template <class Channels>
bool has_operators(const Channels& channels) {
    return std::ranges::any_of(channels, [](const auto& each) { return each.operators != nullptr; });
}

class HeliosModel final : public NoiseModel {
  public:
    HeliosModel(std::shared_ptr<const HardwareNoise> parameters, Detail detail)
        : parameters_(std::move(parameters)), p_(*parameters_), is_twirled_(detail == Detail::Paulis) {
        strikes_gates = true;
        leaked_reads_one = 1;
        timing = {nanoseconds(p_.one_qubit_seconds),      nanoseconds(p_.two_qubit_seconds),
                  static_cast<Word>(p_.qubits_per_batch), nanoseconds(p_.measure_seconds),
                  nanoseconds(p_.reset_seconds),          !p_.crosstalk_per_gate};
        place_reset_noise();
        place_misreading();
        before_measurement = attached(Place::BeforeMeasurement, nullptr);
        measurement_ends_dephasing = has_operators(before_measurement);
        attached_after_reset = attached(Place::AfterReset, nullptr);

        const bool emits = emission(1, 1) + emission(2, 1) > 0;
        const auto leaks = [](const Channel& channel) { return channel && channel.has_other_faults(); };
        const bool has_leaks =
            !p_.leak2depolar && (emits || idle_leak_rate() > 0 ||
                                 p_.p_prep * p_.prep_scale * p_.p_prep_leak_ratio * p_.scale > 0 ||
                                 std::ranges::any_of(p_.channels, leaks, &HardwareNoise::Attached::faults));
        const bool has_kraus = has_operators(p_.channels);
        const bool is_coherent = p_.coherent_dephasing && dephasing_hertz() > 0;
        if (has_leaks) leakage = Leakage::DropsGates;
        if (!is_twirled_) {
            drops_gates = emits || has_leaks;
            coherent_half_turns = is_coherent ? 2 * dephasing_hertz() * 1e-9 : 0;
            has_unsampled_noise = is_coherent || has_kraus;
            return;
        }
        if (emits)
            approximations.emplace_back("a gate that an emission drops is kept, and twirled into Paulis");
        if (is_coherent) approximations.emplace_back("coherent dephasing is twirled into Z errors");
        if (has_kraus) approximations.emplace_back("Kraus operators are twirled into Paulis");
    }

    bool needs_natives(const Gate& /*gate*/) const override { return true; }

    const GateNoise& at_gate(const Operation& native) override {
        const bool goes_by_angle = native.gate->qubits == 2 || is_twirled_;
        const Key key{native.gate->id, goes_by_angle ? native.angles[0] : 0,
                      is_twirled_ ? native.angles[1] : 0};
        Recent& recent = recent_[native.gate->qubits - 1 + (native.gate->angles == 2 ? 2 : 0)];
        if (recent.noise != nullptr && recent.key == key) return *recent.noise;
        // This throws for an angle that is not a number, which would spoil the map.
        phase(native.angles[0] + native.angles[1]);
        if (gates_.size() == kMostKept) {
            gates_.clear();
            recent_ = {};
        }
        auto found = gates_.find(key);
        if (found == gates_.end()) found = gates_.emplace(key, noise_of(native)).first;
        recent = {key, &found->second};
        return found->second;
    }

    const PlacedChannel& after_exposure(ExposureKind kind, Word amount) const override {
        auto& [kept, by_hash] = exposures_[static_cast<std::size_t>(kind)];
        const Exposed*& recent = by_hash[mix(amount, 0) % by_hash.size()];
        if (recent != nullptr && recent->first == amount) return recent->second;
        auto found = kept.find(amount);
        if (found == kept.end()) {
            if (kept.size() == kMostKept) {
                kept.clear();
                by_hash = {};
            }
            PlacedChannel placed{noise_of(kind, amount), kWaiting + static_cast<Word>(kind)};
            placed.condition = Condition::NoneLeaked;
            found = kept.emplace(amount, std::move(placed)).first;
        }
        recent = &*found;
        return found->second;
    }

  private:
    static constexpr std::size_t kMostKept = 4096;
    using Key = std::tuple<GateId, double, double>;
    struct Recent {
        Key key;
        const GateNoise* noise;
    };
    using Exposed = std::pair<const Word, PlacedChannel>;
    struct Exposures {
        std::unordered_map<Word, PlacedChannel> kept;
        /// The last answers, which are quicker to find here than in the map.
        std::array<const Exposed*, 256> by_hash = {};
    };

    double idle_leak_rate() const { return p_.p_idle_leak_rate * p_.memory_scale * p_.scale; }
    double dephasing_hertz() const {
        return p_.p_idle_quadratic_rate * std::sqrt(p_.memory_scale * p_.scale);
    }

    /// Returns the probability of any fault at a gate on so many qubits.
    double failure(unsigned qubits, double angle_factor) const {
        return clamped((qubits == 1 ? p_.p1 * p_.p1_scale : p_.p2 * p_.p2_scale * angle_factor) * p_.scale);
    }
    double emission(unsigned qubits, double angle_factor) const {
        const double ratio = qubits == 1 ? p_.p1_emission_ratio : p_.p2_emission_ratio;
        return failure(qubits, angle_factor) * clamped(ratio * p_.emission_scale * p_.scale);
    }
    double angle_factor(double half_turns) const {
        double wrapped = std::remainder(half_turns, 2);
        if (wrapped == -1) wrapped = 1;
        if (wrapped == 0) return (p_.przz_b + p_.przz_d) / 2;
        const double x = std::pow(std::abs(wrapped), p_.przz_power);
        const double slope = wrapped < 0 ? p_.przz_a : p_.przz_c;
        return (slope == 0 ? 0 : slope * x) + (wrapped < 0 ? p_.przz_b : p_.przz_d);
    }

    /// Makes a channel. Under `leak2depolar`, each leak in it becomes I, X, Y or Z.
    Channel channel_of(unsigned qubits, Terms terms) const {
        for (unsigned i = 0; i < qubits && p_.leak2depolar; ++i) {
            for (Channel::Term term : std::exchange(terms, {})) {
                if (!std::exchange(term.fault.leaks[i], false)) {
                    terms.push_back(term);
                    continue;
                }
                for (const Pauli pauli : kAllPaulis) {
                    term.fault.paulis[i] = pauli;
                    terms.push_back({term.fault, term.probability / 4});
                }
            }
        }
        return {qubits, std::move(terms)};
    }

    void place_reset_noise() {
        const double fails = clamped(p_.p_prep * p_.prep_scale * p_.scale);
        const double leaks = fails * clamped(p_.p_prep_leak_ratio * p_.scale);
        after_reset.add({channel_of(1, {{{{Pauli::X}}, fails - leaks}, {{.leaks = {true}}, leaks}}), kReset});
    }

    void place_misreading() {
        const double of_zero = clamped(p_.p_meas_0 * p_.meas_scale * p_.scale);
        const double of_one = clamped(p_.p_meas_1 * p_.meas_scale * p_.scale);
        if (is_twirled_) {
            if (of_zero != of_one)
                approximations.emplace_back("a 0 and a 1 are misread at the mean of their rates");
            return on_reading.add({Channel::pauli((of_zero + of_one) / 2, 0, 0), kMisreading});
        }
        const Fault of_likelier{.paulis = {Pauli::X},
                                .reading = of_zero > of_one ? Fault::Reading::Zero : Fault::Reading::One};
        on_reading.add(
            {{1, {{{{Pauli::X}}, std::min(of_zero, of_one)}, {of_likelier, std::abs(of_zero - of_one)}}},
             kMisreading});
    }

    /// An emission drops the gate, and gives one of its qubits X, Y or, half the time, a leak.
    Channel emission_channel(const Operation& native, double probability) const {
        const unsigned qubits = native.gate->qubits;
        const Terms in_place_of_gate =
            is_twirled_ ? twirled_inverse(native) : Terms{{{.drops_gate = true}, 1}};
        Terms terms;
        for (const auto& [lost, weight] : in_place_of_gate) {
            const double each = probability * weight / qubits;
            for (unsigned i = 0; i < qubits; ++i) {
                for (const Pauli pauli : {Pauli::X, Pauli::Y}) {
                    terms.push_back({lost, each / 4});
                    terms.back().fault.paulis[i] = product(lost.paulis[i], pauli);
                }
                // In a circuit, the leak itself stands for the lost gate.
                terms.push_back({is_twirled_ && !p_.leak2depolar ? Fault() : lost, each / 2});
                terms.back().fault.paulis[i] = Pauli::I;
                terms.back().fault.leaks[i] = true;
            }
        }
        return channel_of(qubits, std::move(terms));
    }

    /// Where an emission would have struck, each leaked qubit may come back as a random bit.
    Channel seepage_channel(unsigned qubits, double emission) const {
        const double returns = qubits == 1 ? p_.p1_seepage_prob : p_.p2_seepage_prob;
        Terms terms = {{{}, emission}};
        for (unsigned i = 0; i < qubits; ++i) {
            for (Channel::Term term : std::exchange(terms, {})) {
                terms.push_back({term.fault, term.probability * (1 - returns)});
                term.fault.returns[i] = true;
                // A two-qubit gate is lost although the leak ends.
                term.fault.drops_gate = qubits == 2;
                for (const Pauli pauli : kAllPaulis) {
                    term.fault.paulis[i] = pauli;
                    terms.push_back({term.fault, term.probability * returns / 4});
                }
            }
        }
        return {qubits, std::move(terms)};
    }

    std::vector<PlacedChannel> attached(Place place, const Gate* gate) const {
        std::vector<PlacedChannel> found;
        for (Word number = 0; const HardwareNoise::Attached& each : p_.channels) {
            number += 2;
            if (each.place != place || (gate != nullptr && each.gate != gate->id)) continue;
            const bool is_exact = each.operators && !is_twirled_;
            if (!is_exact && !each.faults) continue;
            const unsigned qubits = is_exact ? each.operators->qubits() : each.faults.qubits();
            PlacedChannel placed{{}, 0, 0, false, Condition::NoneLeaked};
            if (is_exact) {
                placed.operators = each.operators.get();
            } else {
                placed.channel = channel_of(qubits, {each.faults.terms().begin(), each.faults.terms().end()});
            }
            // A channel on one qubit acts on each qubit of its gate.
            for (; placed.operand + qubits <= (gate != nullptr ? gate->qubits : 1); ++placed.operand) {
                placed.offset = mix(kAttached, number + placed.operand);
                if (placed.channel || is_exact) found.push_back(placed);
            }
        }
        return found;
    }

    GateNoise noise_of(const Operation& native) const {
        const Gate& gate = *native.gate;
        GateNoise noise{.attached_before = attached(Place::BeforeGate, &gate),
                        .attached_after = attached(Place::AfterGate, &gate)};
        noise.ends_dephasing = gate.id == GateId::PhasedX || gate.id == GateId::PhasedXX ||
                               has_operators(noise.attached_before) || has_operators(noise.attached_after);
        // RZ is done in software. In a circuit, a Pauli may be for some shots only, so the others' noise must
        // not be charged to it.
        const bool is_pauli = gate.qubits == 1 && std::remainder(native.angles[0], 1) == 0;
        noise.is_timed = gate.id == GateId::Rz ? noise.ends_dephasing : !(is_twirled_ && is_pauli);
        if (gate.id == GateId::Rz) return noise;

        const double factor = gate.qubits == 2 ? angle_factor(native.angles[0]) : 1;
        const double emits = emission(gate.qubits, factor);
        noise.before.add({emission_channel(native, emits), kEmission, 0, false, Condition::NoneLeaked});
        if (!is_twirled_ && !p_.leak2depolar)
            noise.before.add(
                {seepage_channel(gate.qubits, emits), kSeepage, 0, false, Condition::SomeLeaked});
        // This is the probability of a Pauli fault, given that there was no emission.
        const double paulis = emits < 1 ? clamped((failure(gate.qubits, factor) - emits) / (1 - emits)) : 0;
        noise.after.add(
            {Channel::depolarizing(gate.qubits, paulis), kPaulis, 0, false, Condition::NoneLeaked});
        const Channel phase_flip = Channel::pauli(0, 0, clamped(p_.p2_idle * p_.memory_scale * p_.scale));
        for (unsigned i = 0; i < 2 && gate.qubits == 2; ++i)
            noise.after.add({phase_flip, kPhaseFlips + i, i, false, Condition::NoneLeaked});
        return noise;
    }

    Channel noise_of(ExposureKind kind, Word amount) const {
        const double seconds = static_cast<double>(amount) * 1e-9;
        if (kind == ExposureKind::Waiting) {
            const double leaks = clamped(idle_leak_rate() * seconds);
            const double flips = clamped(p_.p_idle_linear_rate * p_.memory_scale * p_.scale * seconds);
            return channel_of(1, {{{{Pauli::Z}}, flips * (1 - leaks)}, {{.leaks = {true}}, leaks}});
        }
        if (kind == ExposureKind::Dephasing) {
            if (p_.coherent_dephasing && !is_twirled_) return {};
            const double factor = p_.coherent_dephasing ? 1 : p_.coherent_to_incoherent_factor;
            return Channel::pauli(
                0, 0, std::norm(std::sin(std::numbers::pi * dephasing_hertz() * factor * seconds)));
        }
        // An unseen measurement is Z half the time.
        const auto spared = [&](double probability, Word count) {
            return std::pow(1 - clamped(probability * p_.scale), static_cast<double>(count));
        };
        const double undisturbed = spared(p_.p_meas_crosstalk * p_.p_meas_crosstalk_scale * p_.meas_scale,
                                          amount % Exposure::kOneReset) *
                                   spared(p_.p_prep_crosstalk * p_.p_prep_crosstalk_scale * p_.prep_scale,
                                          amount / Exposure::kOneReset);
        return Channel::pauli(0, 0, (1 - undisturbed) / 2);
    }

    std::shared_ptr<const HardwareNoise> parameters_;
    const HardwareNoise& p_;
    bool is_twirled_;
    std::map<Key, GateNoise> gates_;
    /// The last answer for each of the four native gates.
    std::array<Recent, 4> recent_ = {};
    mutable std::array<Exposures, 3> exposures_;
};

}  // namespace

Word nanoseconds(double seconds) { return static_cast<Word>(std::llround(seconds * 1e9)); }

std::unique_ptr<NoiseModel> make_helios_model(std::shared_ptr<const HardwareNoise> parameters,
                                              Detail detail) {
    return std::make_unique<HeliosModel>(std::move(parameters), detail);
}

}  // namespace hugrun::quantum
