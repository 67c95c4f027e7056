#include "runtime/noise/sampler.hpp"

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

FaultSampler::FaultSampler(const SimulationOptions& options, lanes::Draws& draws, Frames& frames)
    : draws_(draws), frames_(frames), model_(make_noise_model(options)) {}

void FaultSampler::apply(const Strike& strike, std::array<Qubit, 2> qubits, Word* readings) {
    const auto& [lane, fault] = strike;
    const Word bit = Word{1} << lane % 64;
    if (readings != nullptr) {
        if (has_x(fault.paulis[0])) readings[lane / 64] ^= bit;
        return;
    }
    for (unsigned i = 0; i < 2 && qubits[i] != kNoQubit; ++i) {
        frames_.flip(qubits[i], fault.paulis[i], lane);
        if (fault.leaks[i]) frames_.leaked(qubits[i])[lane / 64] |= bit;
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
    const std::span<const Strike> strikes = script != nullptr ? script->strikes(site) : draw(site);
    for (const Strike& strike : strikes) apply(strike, site.qubits, op.readings);
    if (observer != nullptr) observer->struck(site, strikes);
}

void FaultSampler::strike(const PlacedChannel& placed, const Op& op) {
    if (script != nullptr || observer != nullptr) return strike_under_analysis(placed, op);
    const Channel& channel = placed.channel;
    const auto& hits = draws_.hits(op.position + placed.offset, channel.rate());
    if (hits.empty()) return;
    const auto [a, b] = qubits_of(placed, op.qubits);
    // Most faults are plain Paulis, and their loops have no branches.
    if (channel.has_other_faults() || op.readings != nullptr) {
        for (const auto [lane, choice] : hits) apply({lane, channel.pick(choice)}, {a, b}, op.readings);
    } else if (b == kNoQubit) {
        for (const auto [lane, choice] : hits) frames_.flip(a, channel.pick(choice).paulis[0], lane);
    } else {
        for (const auto [lane, choice] : hits) {
            const auto [on_a, on_b] = channel.pick(choice).paulis;
            frames_.flip(a, on_a, lane);
            frames_.flip(b, on_b, lane);
        }
    }
}

void FaultSampler::before(const Operation& operation, Word position) {
    const Op op{Source::BeforeGate, {operation.qubits[0], operation.qubits[1]}, position, operation.gate};
    for (const PlacedChannel& placed : model_->at_gate(operation).before) strike(placed, op);
}

void FaultSampler::after(const Operation& operation, Word position) {
    const Op op{Source::AfterGate, {operation.qubits[0], operation.qubits[1]}, position, operation.gate};
    if (model_->leakage == NoiseModel::Leakage::Spreads && operation.gate->qubits == 2)
        frames_.spread_leakage(op.qubits[0], op.qubits[1]);
    for (const PlacedChannel& placed : model_->at_gate(operation).after) strike(placed, op);
}

void FaultSampler::after_reset(Qubit qubit, Word position) {
    for (const PlacedChannel& placed : model_->after_reset)
        strike(placed, {Source::Reset, {qubit}, position});
}

void FaultSampler::misread(Qubit qubit, Word* outcomes, const lanes::Mask& leaked, Word position) {
    if (!leaked.empty()) {
        lanes::kernels::set(leaked, false, outcomes);
        lanes::kernels::flip(draws_.below(position + kLeakedReadingOffset, model_->leaked_reads_one, leaked),
                             outcomes);
    }
    for (const PlacedChannel& placed : model_->on_reading)
        strike(placed, {Source::Measurement, {qubit}, position, nullptr, outcomes});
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
    for (const double each : {x, y, z}) require_probability("each term of a Pauli channel", each);
    // Thirds of 1 may add up to a little more.
    if (x + y + z > 1 + 1e-12) require_probability("the sum of a Pauli channel's terms", x + y + z);
    strike_for_program({x, y, z}, {Source::Program, {qubit}, position}, [&] {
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
