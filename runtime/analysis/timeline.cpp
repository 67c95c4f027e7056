#include "runtime/analysis/timeline.hpp"

#include "extension/fail.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::analysis {
namespace {

using quantum::Pauli;
using Kind = Step::Kind;

constexpr std::size_t kMostSteps = 10'000'000;

bool are_alike(const Step& a, const Step& b) {
    return a.kind == b.kind && a.qubits == b.qubits && a.pauli == b.pauli && a.key == b.key &&
           pauli_between(a.gate, b.gate).has_value();
}

}  // namespace

std::optional<Pauli> pauli_between(const quantum::Clifford& a, const quantum::Clifford& b) {
    if (a.x != b.x || a.z != b.z) return std::nullopt;
    const auto code = [](bool is_wanted, Pauli pauli) {
        return is_wanted ? static_cast<unsigned>(pauli) : 0;
    };
    return static_cast<Pauli>(code(a.x_is_negative != b.x_is_negative, a.z) ^
                              code(a.z_is_negative != b.z_is_negative, a.x));
}

Timeline::Timeline(const vm::Group& group)
    : places(group.executable()),
      group_(group),
      reasons_{"it comes from arithmetic on measurements that is too intricate to follow"} {}

std::string Timeline::describe(const Step& step) const {
    const auto [a, b] = step.qubits;
    switch (step.kind) {
        case Kind::Gate: return fmt::format("a gate on qubit {}", a);
        case Kind::Controlled: return fmt::format("a gate on qubits {} and {}", a, b);
        case Kind::Reset: return fmt::format("an allocation or reset of qubit {}", a);
        case Kind::Measure: return fmt::format("a measurement of qubit {}", a);
        case Kind::Output: return "the output " + printable(group_.executable().outputs[step.key[0]].tag);
        case Kind::Call: break;
    }
    return fmt::format("a call of decoder {}", step.key[1]);
}

void Timeline::refuse_conditional(const Step& step) const {
    throw Refusal(fmt::format("{} happens in some shots only, and Stim has that only for Paulis{}{}",
                              describe(step), places.lines(step.place),
                              step.branch ? "\nshots part at a branch" + places.lines(*step.branch) : ""));
}

const Step& Timeline::add(Step step) {
    const bool is_new = cursor.next == steps.size();
    if (!is_new && !are_alike(steps[cursor.next], step)) refuse_conditional(steps[cursor.next]);
    if (!is_new) {
        std::vector<Bit>& known = steps[cursor.next].bits;
        for (std::size_t i = 0; i < step.bits.size(); ++i)
            known[i] = bits.choose(cursor.guard, step.bits[i], known[i]);
        return steps[cursor.next++];
    }
    if (cursor.guard != kTrue || !step.bits.empty() || step.kind == Kind::Call)
        step.place = places.of(group_);
    if (!cursor.forks.empty()) step.branch = cursor.forks.back().place;
    if (ended_) {
        throw Refusal(fmt::format("some shots end early, which Stim cannot express{}\nothers go on to {}{}",
                                  places.lines(*ended_), describe(step), places.lines(step.place)));
    }
    if (steps.size() == kMostSteps)
        fail(Code::LimitExceeded, "the circuit has more than {} gates and measurements", kMostSteps);
    gaps.emplace_back();
    ++cursor.next;
    return steps.emplace_back(std::move(step));
}

void Timeline::apply(const quantum::Clifford& gate, Qubit qubit) {
    if (gate.is_pauli()) return flip(gate.pauli(), qubit);
    if (cursor.next < steps.size())
        flip(pauli_between(steps[cursor.next].gate, gate).value_or(Pauli::I), qubit);
    add({.kind = Kind::Gate, .qubits = {qubit}, .gate = gate});
}

void Timeline::apply(Pauli pauli, Qubit control, Qubit target) {
    if (pauli != Pauli::I) add({.kind = Kind::Controlled, .qubits = {control, target}, .pauli = pauli});
}

void Timeline::flip(Pauli pauli, Qubit qubit) {
    if (pauli == Pauli::I) return;
    Gap::Flip& flip = gaps[cursor.next].flips[qubit];
    if (has_x(pauli)) flip.x = bits.differ(cursor.guard, flip.x);
    if (has_z(pauli)) flip.z = bits.differ(cursor.guard, flip.z);
    if (cursor.guard != kTrue) flip.place = places.of(group_);
}

void Timeline::reset(Qubit qubit) { add({.kind = Kind::Reset, .qubits = {qubit}}); }

Bit Timeline::measure(Qubit qubit) {
    const bool is_new = cursor.next == steps.size();
    add({.kind = Kind::Measure, .qubits = {qubit}});
    std::vector<Bit>& outcome = steps[cursor.next - 1].bits;
    if (is_new) {
        outcome = {bits.new_variable()};
        origins_.push_back({true, measurements_++});
    }
    return outcome[0];
}

std::span<const Timeline::Strike> Timeline::strikes(const quantum::Channel& channel) {
    if (channel.source == quantum::Channel::Source::Measurement) return {};
    std::vector<Gap::Noise>& noise = gaps[cursor.next].noise;
    if (cursor.guard == kTrue) {
        noise.push_back({channel, kTrue, 0});
        return {};
    }
    for (Gap::Noise& other : noise) {
        if (other.channel.qubits != channel.qubits || other.channel.probabilities != channel.probabilities ||
            bits.both(other.guard, cursor.guard) != kFalse)
            continue;
        other.guard = bits.either(other.guard, cursor.guard);
        return {};
    }
    noise.push_back({channel, cursor.guard, places.of(group_)});
    return {};
}

void Timeline::require_level(const Cursor& a, const Cursor& b) const {
    if (a.next != b.next) refuse_conditional(steps[std::min(a.next, b.next)]);
}

void Timeline::end() {
    if (cursor.next != steps.size()) refuse_conditional(steps[cursor.next]);
    ended_ = places.of(group_);
}

bool Timeline::end_after_decoding(std::size_t count) {
    for (std::size_t i = steps.size(); i-- > 0;) {
        const auto call = static_cast<TracedCall::Kind>(steps[i].key[0]);
        if (steps[i].kind != Kind::Call || call == TracedCall::Kind::Reset) continue;
        if (call == TracedCall::Kind::Enqueue || i >= count) break;
        steps.resize(count);
        gaps.resize(count);
        gaps.emplace_back();
        return true;
    }
    return false;
}

Bit Timeline::unknown(std::string_view what) {
    const Places::Id place = places.of(group_);
    const auto [entry, is_new] =
        reason_numbers_.try_emplace(place, static_cast<std::uint32_t>(reasons_.size()));
    if (is_new) {
        const std::vector<StackFrame> frames = places.frames(place);
        reasons_.push_back(
            fmt::format("it depends on {}{}", what, frames.empty() ? "" : " " + to_string(frames[0])));
    }
    return lost(entry->second);
}

Bit Timeline::stand_in_for(Bit bit) {
    origins_.push_back({false, is_lost(bit) ? reason_of(bit) : Bits::kTooIntricate});
    return bits.new_variable();
}

std::optional<std::uint32_t> Timeline::measurement(Bits::Variable variable) const {
    return origins_[variable].is_measured ? std::optional(origins_[variable].number) : std::nullopt;
}

std::optional<Parity> Timeline::parity(Bit bit) const {
    const std::optional<std::vector<Bits::Variable>> terms = is_lost(bit) ? std::nullopt : bits.terms(bit);
    if (!terms) return std::nullopt;
    Parity parity{.is_inverted = bits.evaluate(bit, [](Bits::Variable) { return false; })};
    for (const Bits::Variable variable : *terms) {
        if (!origins_[variable].is_measured) return std::nullopt;
        parity.measurements.push_back(origins_[variable].number);
    }
    std::reverse(parity.measurements.begin(), parity.measurements.end());
    return parity;
}

std::string Timeline::obstacle(Bit bit) const {
    constexpr std::size_t kMostListed = 8;
    if (is_lost(bit)) return reasons_[reason_of(bit)];
    std::string list;
    for (std::size_t count = 0; const Bits::Variable variable : bits.support(bit)) {
        const auto [is_measured, number] = origins_[variable];
        if (!is_measured) return reasons_[number];
        if (count <= kMostListed)
            list += (count > 0 ? ", " : "") + (count < kMostListed ? std::to_string(number) : "...");
        ++count;
    }
    return "it is another function of measurements " + list + ", counted from 0";
}

}  // namespace hugrun::analysis
