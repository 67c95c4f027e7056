#include "runtime/analysis/timeline.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/analysis/non_clifford.hpp"

namespace hugrun::analysis {
namespace {

using quantum::Pauli;
using Kind = Step::Kind;

bool are_alike(const Step& a, const Step& b) {
    return a.kind == b.kind && a.qubits == b.qubits && a.pauli == b.pauli && a.key == b.key &&
           a.is_herald == b.is_herald && pauli_between(a.gate, b.gate).has_value();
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

std::string Timeline::describe(const Step& step) const {
    const auto [a, b] = step.qubits;
    switch (step.kind) {
        case Kind::NonClifford:
        case Kind::Gate: return fmt::format("a gate on qubit {}", a);
        case Kind::Controlled: return fmt::format("a gate on qubits {} and {}", a, b);
        case Kind::Reset: return fmt::format("an allocation or reset of qubit {}", a);
        case Kind::Measure: return fmt::format("a measurement of qubit {}", a);
        case Kind::Output: return "the output " + printable(symbols.executable().outputs[step.key[0]].tag);
        case Kind::Call: break;
    }
    return fmt::format("a call of decoder {}", step.key[1]);
}

void Timeline::refuse_conditional(const Step& step) const {
    throw Refusal(
        fmt::format("{} happens in some shots only, and Stim has that only for Paulis{}{}", describe(step),
                    symbols.places.lines(step.place),
                    step.branch ? "\nshots part at a branch" + symbols.places.lines(*step.branch) : ""));
}

const Step& Timeline::add(Step step) {
    const bool is_new = cursor_.next == steps.size();
    if (!is_new && !are_alike(steps[cursor_.next], step)) refuse_conditional(steps[cursor_.next]);
    if (!is_new) {
        std::vector<Bit>& known = steps[cursor_.next].bits;
        for (std::size_t i = 0; i < step.bits.size(); ++i)
            known[i] = bits_.choose(cursor_.guard, step.bits[i], known[i]);
        return steps[cursor_.next++];
    }
    if (cursor_.guard != kTrue || !step.bits.empty() || step.kind == Kind::Call || step.kind == Kind::Measure)
        step.place = symbols.here();
    if (!cursor_.splits.empty()) step.branch = cursor_.splits.back().place;
    if (ended_) {
        throw Refusal(fmt::format("some shots end early, which Stim cannot express{}\nothers go on to {}{}",
                                  symbols.places.lines(*ended_), describe(step),
                                  symbols.places.lines(step.place)));
    }
    if (steps.size() == most_steps)
        fail(Code::LimitExceeded, "the circuit has more than {} gates and measurements", most_steps);
    gaps.emplace_back();
    ++cursor_.next;
    return steps.emplace_back(std::move(step));
}

void Timeline::apply(const quantum::Clifford& gate, Qubit qubit) {
    if (gate.is_pauli()) return flip(gate.pauli(), qubit);
    if (cursor_.next < steps.size())
        flip(pauli_between(steps[cursor_.next].gate, gate).value_or(Pauli::I), qubit);
    add({.kind = Kind::Gate, .qubits = {qubit}, .gate = gate});
}

void Timeline::apply(Pauli pauli, Qubit control, Qubit target) {
    if (pauli != Pauli::I) add({.kind = Kind::Controlled, .qubits = {control, target}, .pauli = pauli});
}

bool Timeline::apply_non_clifford(const quantum::MatrixGate& gate) {
    if (takes_non_clifford) add_non_clifford(gate, *this);
    return takes_non_clifford;
}

void Timeline::flip(Pauli pauli, Qubit qubit) {
    if (pauli == Pauli::I) return;
    Gap::Flip& flip = gaps[cursor_.next].flips[qubit];
    if (has_x(pauli)) flip.x = bits_.differ(cursor_.guard, flip.x);
    if (has_z(pauli)) flip.z = bits_.differ(cursor_.guard, flip.z);
    if (cursor_.guard != kTrue) flip.place = symbols.here();
}

void Timeline::reset(Qubit qubit) { add({.kind = Kind::Reset, .qubits = {qubit}}); }

Bit Timeline::measure(Qubit qubit, bool is_herald) {
    const bool is_new = cursor_.next == steps.size();
    add({.kind = Kind::Measure, .qubits = {qubit}, .is_herald = is_herald});
    std::vector<Bit>& outcome = steps[cursor_.next - 1].bits;
    if (is_new) outcome = {symbols.new_measurement(is_herald)};
    return outcome[0];
}

std::span<const quantum::Strike> Timeline::strikes(const quantum::Site& site) {
    if (site.source == quantum::Site::Source::Measurement) {
        steps[cursor_.next - 1].misreading = site.channel.probability();
        return {};
    }
    // A measurement's step is added before the processor visits the channels that come before it.
    const bool precedes_last_step = site.gate == nullptr && site.comes_before();
    std::vector<Gap::Noise>& noise = gaps[cursor_.next - (precedes_last_step ? 1 : 0)].noise;
    if (cursor_.guard == kTrue) {
        noise.push_back({site, kTrue, 0});
        return {};
    }
    for (Gap::Noise& other : noise) {
        if (other.site.qubits != site.qubits ||
            other.site.channel.has_other_faults() != site.channel.has_other_faults() ||
            other.site.channel.pauli_probabilities() != site.channel.pauli_probabilities() ||
            bits_.both(other.guard, cursor_.guard, bits_.usual_effort) != kFalse)
            continue;
        other.guard = bits_.either(other.guard, cursor_.guard);
        return {};
    }
    noise.push_back({site, cursor_.guard, symbols.here()});
    return {};
}

void Timeline::require_mergeable(const Cursor& a, const Cursor& b) const {
    if (a.next != b.next) refuse_conditional(steps[std::min(a.next, b.next)]);
}

void Timeline::end() {
    if (cursor_.next != steps.size()) refuse_conditional(steps[cursor_.next]);
    ended_ = symbols.here();
}

bool Timeline::end_after_decoding() {
    const auto last = std::find_if(steps.rbegin(), steps.rend(), [](const Step& step) {
        return step.kind == Kind::Call && !step.is_call(TracedCall::Kind::Reset);
    });
    if (last == steps.rend() || last->is_call(TracedCall::Kind::Enqueue)) return false;
    gaps.back() = {};
    return true;
}

}  // namespace hugrun::analysis
