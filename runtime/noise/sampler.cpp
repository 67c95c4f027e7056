#include "runtime/noise/sampler.hpp"

#include "runtime/base/bit_set.hpp"
#include "runtime/lanes/kernels.hpp"

namespace hugrun::quantum {
namespace {

using Source = Site::Source;

constexpr Word kLeakedReadingOffset = lanes::kPositionsPerDraw;
/// The offsets of the program's own channels. Changing one changes the shots that a seed gives.
constexpr Word kProgramPairOffset = kFirstChannelOffset + 2;
constexpr Word kProgramSingleOffset = kFirstChannelOffset + 3;

std::array<Qubit, 2> qubits_of(const PlacedChannel& placed, std::array<Qubit, 2> of_op) {
    return placed.channel.qubits() == 2 ? of_op : std::array{of_op[placed.operand], kNoQubit};
}

}  // namespace

FaultSampler::FaultSampler(const SimulationOptions& options, lanes::Lanes& lanes, lanes::Draws& draws,
                           Frames& frames, Clocks& clocks, const Handles& qubits)
    : options_(options),
      lanes_(lanes),
      draws_(draws),
      frames_(frames),
      clocks_(clocks),
      qubits_(qubits),
      model_(make_noise_model(options)) {}

void FaultSampler::twirl() { model_ = make_noise_model(options_, Detail::Paulis); }

void FaultSampler::start() {
    frames_.start(has_leakage());
    if (model_->timing) clocks_.start(lanes_, model_->timing->batches_crosstalk);
    if (model_->drops_gates) dropped_.assign(lanes_.words(), 0);
}

bool FaultSampler::takes_effect(const Strike& strike, Condition condition, const Op& op) {
    const auto& [lane, fault] = strike;
    if (op.readings != nullptr)
        return fault.reading != (contains(op.readings, lane) ? Fault::Reading::Zero : Fault::Reading::One);
    if (condition == Condition::Always) return true;
    if (model_->drops_gates && op.gate != nullptr && contains(dropped_.data(), lane)) return false;
    bool has_leaked = false;
    bool returns = false;
    for (unsigned i = 0; i < 2 && op.qubits[i] != kNoQubit && has_leakage(); ++i) {
        if (!contains(frames_.leaked(op.qubits[i]), lane)) continue;
        has_leaked = true;
        returns |= fault.returns[i];
    }
    const bool needs_return = fault.returns[0] || fault.returns[1];
    return has_leaked == (condition == Condition::SomeLeaked) && returns == needs_return;
}

void FaultSampler::apply(const Strike& strike, std::array<Qubit, 2> qubits, Word* readings) {
    const auto& [lane, fault] = strike;
    const Word own = Word{1} << lane % 64;
    if (readings != nullptr) {
        if (has_x(fault.paulis[0])) readings[lane / 64] ^= own;
        return;
    }
    if (fault.drops_gate) dropped_[lane / 64] |= own;
    for (unsigned i = 0; i < 2 && qubits[i] != kNoQubit; ++i) {
        // A leaked qubit stays in the state, where nothing can see it. The random Pauli that it comes back
        // with makes it maximally mixed, as if it had been traced out.
        if (fault.returns[i]) {
            if (!contains(frames_.leaked(qubits[i]), lane)) continue;
            frames_.leaked(qubits[i])[lane / 64] &= ~own;
        }
        frames_.flip(qubits[i], fault.paulis[i], lane);
        if (fault.leaks[i]) frames_.leaked(qubits[i])[lane / 64] |= own;
    }
}

std::span<const Strike> FaultSampler::draw(const Site& site) {
    drawn_.clear();
    for (const auto [lane, choice] : draws_.hits(site.position, site.channel.rate()))
        drawn_.push_back({lane, site.channel.pick(choice)});
    return drawn_;
}

void FaultSampler::strike_under_analysis(const PlacedChannel& placed, const Op& op) {
    const Site site{
        placed.channel, op.source,        qubits_of(placed, op.qubits), op.position + placed.offset,
        op.gate,        placed.is_implied};
    effective_.clear();
    for (const Strike& strike : script != nullptr ? script->strikes(site) : draw(site)) {
        if (!takes_effect(strike, placed.condition, op)) continue;
        apply(strike, site.qubits, op.readings);
        effective_.push_back(strike);
    }
    if (observer != nullptr) observer->struck(site, effective_);
}

void FaultSampler::strike(const PlacedChannel& placed, const Op& op) {
    if (script != nullptr || observer != nullptr) return strike_under_analysis(placed, op);
    const Channel& channel = placed.channel;
    const auto& hits = draws_.hits(op.position + placed.offset, channel.rate());
    if (hits.empty()) return;
    const auto [a, b] = qubits_of(placed, op.qubits);
    // Most faults are plain Paulis, and their loops have no branches.
    const bool has_condition =
        placed.condition != Condition::Always && (model_->drops_gates || has_leakage());
    if (channel.has_other_faults() || has_condition) {
        for (const auto [lane, choice] : hits) {
            const Strike strike{lane, channel.pick(choice)};
            if (takes_effect(strike, placed.condition, op)) apply(strike, {a, b}, op.readings);
        }
    } else if (Word* const readings = op.readings; readings != nullptr) {
        channel.for_each_fault(hits, [=](lanes::Lane lane, const Fault& fault) {
            readings[lane / 64] ^= static_cast<Word>(has_x(fault.paulis[0])) << lane % 64;
        });
    } else if (const Frames::Rows first = frames_.rows(a); b == kNoQubit) {
        channel.for_each_fault(
            hits, [=](lanes::Lane lane, const Fault& fault) { first.flip(fault.paulis[0], lane); });
    } else {
        channel.for_each_fault(hits, [=, second = frames_.rows(b)](lanes::Lane lane, const Fault& fault) {
            const auto [on_a, on_b] = fault.paulis;
            first.flip(on_a, lane);
            second.flip(on_b, lane);
        });
    }
}

void FaultSampler::expose(const Exposure& exposure, Op op) {
    const std::pair<ExposureKind, const lanes::Cell&> parts[] = {
        {ExposureKind::Waiting, exposure.waiting},
        {ExposureKind::Dephasing, exposure.dephasing},
        {ExposureKind::Crosstalk, exposure.crosstalk}};
    for (const auto& [kind, amounts] : parts) {
        op.source = kind == ExposureKind::Crosstalk ? Source::Crosstalk : Source::Idle;
        const auto strike_for = [&, kind = kind](Word amount) {
            if (amount == 0) return;
            if (const PlacedChannel& placed = model_->after_exposure(kind, amount); placed.channel)
                strike(placed, op);
        };
        if (amounts.is_uniform()) {
            strike_for(amounts.word);
            continue;
        }
        // A shot's draw depends on its own rate, and on nothing else, so each rate is drawn for its own
        // lanes.
        for (const lanes::Lanes::Class& each : lanes_.classes(amounts))
            lanes_.within(each.mask, [&] { strike_for(each.value); });
    }
}

void FaultSampler::schedule(const Operation& operation, Word position) {
    const Gate& gate = *operation.gate;
    if (model_->drops_gates) lanes::kernels::set(lanes_.active, false, dropped_.data());
    const GateNoise& noise = noise_of(operation);
    if (!noise.is_timed) return;
    const Timing& timing = *model_->timing;
    const Word duration = gate.id == GateId::Rz ? 0
                          : gate.qubits == 1
                              ? timing.one_qubit_gate
                              : timing.two_qubit_gate * ((qubits_.count() - 1) / timing.qubits_per_batch + 1);
    const std::array<Exposure, 2> exposures =
        clocks_.run(std::span(operation.qubits).first(gate.qubits), duration, noise.ends_dephasing);
    for (unsigned i = 0; i < gate.qubits; ++i)
        expose(
            exposures[i],
            {Source::Idle, {operation.qubits[i], kNoQubit}, position + i * kOffsetOfSecondExposure, &gate});
}

void FaultSampler::before(const Operation& operation, Word position) {
    const Op op = op_of(Source::BeforeGate, operation, position);
    for (const PlacedChannel& placed : noise_of(operation).before) strike(placed, op);
}

lanes::Mask FaultSampler::lanes_that_lose(const Operation& operation) const {
    if (!model_->drops_gates) return {};
    lanes::Mask lost = lanes_.where(lanes_.active, {dropped_.data()});
    // A gate on one qubit cannot be seen to act on a leaked one, so it need not be lost.
    for (unsigned i = 0; i < 2 && operation.gate->qubits == 2 && has_leakage(); ++i)
        lost = lanes_.joined(lost, lanes_.where(lanes_.active, {frames_.leaked(operation.qubits[i])}));
    return lost;
}

void FaultSampler::after(const Operation& operation, Word position) {
    const Op op = op_of(Source::AfterGate, operation, position);
    if (model_->leakage == NoiseModel::Leakage::Spreads && operation.gate->qubits == 2)
        frames_.spread_leakage(op.qubits[0], op.qubits[1]);
    for (const PlacedChannel& placed : noise_of(operation).after) strike(placed, op);
}

void FaultSampler::after_reset(Qubit qubit, Word position, bool is_ideal) {
    if (clocks_) clocks_.reset(qubit, is_ideal ? 0 : model_->timing->reset, is_ideal);
    if (is_ideal) return;
    for (const PlacedChannel& placed : model_->after_reset)
        strike(placed, {Source::Reset, {qubit, kNoQubit}, position});
}

void FaultSampler::schedule_measurement(Qubit qubit, bool sees_leakage, Word position) {
    expose(clocks_.measure(qubit, model_->timing->measurement * (sees_leakage ? 2 : 1),
                           model_->measurement_ends_dephasing),
           {Source::Idle, {qubit, kNoQubit}, position});
}

void FaultSampler::misread(Qubit qubit, Word* outcomes, const lanes::Mask& leaked, Word position) {
    if (!leaked.empty()) {
        lanes::kernels::set(leaked, false, outcomes);
        lanes::kernels::flip(draws_.below(position + kLeakedReadingOffset, model_->leaked_reads_one, leaked),
                             outcomes);
    }
    for (const PlacedChannel& placed : model_->on_reading)
        strike(placed, {Source::Measurement, {qubit, kNoQubit}, position, nullptr, outcomes});
}

template <class Make>
void FaultSampler::strike_for_program(std::array<double, 3> key, const Op& op, const Make& make) {
    constexpr std::size_t kMostKept = 4096;
    auto found = program_channels_.find(key);
    if (found == program_channels_.end()) {
        if (program_channels_.size() == kMostKept) program_channels_.clear();
        found = program_channels_.emplace(key, make()).first;
    }
    if (found->second.channel) strike(found->second, op);
}

void FaultSampler::pauli_channel(Qubit qubit, double x, double y, double z, Word position) {
    if (!(x >= 0 && y >= 0 && z >= 0 && x + y + z <= 1)) [[unlikely]] {
        for (const double each : {x, y, z}) require_probability("each term of a Pauli channel", each);
        // Thirds of 1 may add up to a little more.
        if (x + y + z > 1 + 1e-12) require_probability("the sum of a Pauli channel's terms", x + y + z);
    }
    strike_for_program({x, y, z}, {Source::Program, {qubit, kNoQubit}, position}, [&] {
        return PlacedChannel{Channel::pauli(x, y, z), kProgramSingleOffset};
    });
}

void FaultSampler::depolarize(Qubit a, Qubit b, double probability, Word position) {
    require_probability("the strength of a depolarizing channel", probability);
    // No channel on one qubit has a negative parameter, so the keys cannot clash.
    strike_for_program({probability, -1, -1}, {Source::Program, {a, b}, position}, [&] {
        return PlacedChannel{Channel::depolarizing(2, probability), kProgramPairOffset};
    });
}

}  // namespace hugrun::quantum
