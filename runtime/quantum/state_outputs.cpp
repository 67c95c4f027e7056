// What the processor shows of a state: amplitudes, stabilizers and expectation values.
//
// Under a model of the hardware, a qubit gets the noise of a wait only at its next op. An output shows each
// qubit with the noise that an op on it alone would find now, and then takes that noise back. It cannot leave
// the noise in place, because most kinds of it are not the same in two parts as in one.

#include <map>

#include "extension/fail.hpp"
#include "runtime/lanes/kernels.hpp"
#include "runtime/quantum/processor.hpp"
#include "runtime/states/detached_states.hpp"
#include "runtime/states/stabilizer/deviations.hpp"
#include "runtime/states/stabilizer/tableau_state.hpp"
#include "runtime/states/vector/state_vector.hpp"

namespace hugrun::quantum {
namespace {

using lanes::Cell;

/// The draws of an output are keyed by these and by the qubit, and use up no position of the program.
constexpr Word kGatheredNoiseKey = 0x6761746865726564;
constexpr Word kHiddenValueKey = 0x68696464656e;

Clifford as_gate(Pauli pauli) { return {.x_is_negative = has_z(pauli), .z_is_negative = has_x(pauli)}; }

/// Moves a qubit's state to a new qubit, which no output lists.
void trace_out(StateVector& vector, Qubit qubit) {
    const Qubit spare = vector.qubit_count();
    vector.grow(spare + 1);
    vector.apply(matrix_of(Pauli::X), spare, {&qubit, 1});
    vector.apply(matrix_of(Pauli::X), qubit, {&spare, 1});
    vector.collapse(qubit, false);
}

}  // namespace

/// Each row has a bit for each active lane.
struct Processor::GatheredNoise {
    /// The two parts of the Pauli that the qubit is shown with, on top of its frame.
    lanes::Block x;
    lanes::Block z;
    /// Whether it is shown as leaked, because it has leaked or because of its present wait.
    lanes::Block has_leaked;
};

Processor::GatheredNoise Processor::gathered_noise(Qubit qubit) {
    GatheredNoise noise{lanes_.new_bits(), lanes_.new_bits(), lanes_.new_bits()};
    Word* const has_leaked = noise.has_leaked.data();
    for (Word* const row : {noise.x.data(), noise.z.data(), has_leaked})
        lanes::kernels::set(lanes_.active, false, row);
    if (faults_.has_leakage()) lanes::kernels::copy(lanes_.active, {frames().leaked(qubit)}, has_leaked);
    if (!side_.clocks || !side_.clocks.has_clock(qubit)) return noise;

    const Exposure gathered = side_.clocks.gathered(qubit);
    for (const auto& [kind, member] : {std::pair(ExposureKind::Waiting, &Exposure::waiting),
                                       std::pair(ExposureKind::Dephasing, &Exposure::dephasing),
                                       std::pair(ExposureKind::Crosstalk, &Exposure::crosstalk)}) {
        const Cell& amounts = gathered.*member;
        if (amounts.is_same({0})) continue;
        // The key tells one wait from another, so two outputs at one moment show the same noise.
        const Cell keys = lanes_.apply({mix}, side_.clocks.gathered_since(qubit).*member, amounts);
        const Word salt = mix(mix(kGatheredNoiseKey, static_cast<Word>(kind)), qubit);
        for (const lanes::Lanes::Class& each : lanes_.classes(keys)) {
            const Channel& channel =
                faults_.model().after_exposure(kind, amounts.at(each.mask.first())).channel;
            if (!channel) continue;
            lanes_.within(each.mask, [&] {
                for (const auto [lane, choice] : draws_.hits(mix(salt, each.value), channel.rate())) {
                    const Fault& fault = channel.pick(choice);
                    if (has_x(fault.paulis[0])) toggle(noise.x.data(), lane);
                    if (has_z(fault.paulis[0])) toggle(noise.z.data(), lane);
                    if (fault.leaks[0] && !contains(has_leaked, lane)) toggle(has_leaked, lane);
                }
            });
        }
    }
    return noise;
}

void Processor::with_dephasing(std::span<const Qubit> qubits, const std::function<void()>& show) {
    require_showable();
    if (faults_.model().coherent_half_turns == 0) return show();
    const auto turn = [&](double sign) {
        for (const Qubit& qubit : qubits) {
            if (side_.clocks.has_clock(qubit)) dephase_coherently({&qubit, 1}, sign);
        }
    };
    steps_ = 0;
    turn(1);
    step(show);
    turn(-1);
    side_.steps_done = 0;
}

/// Sets lanes aside until the side's state is that of all the active ones.
void Processor::separate_states() {
    if (detached_ && detached_->has_active_lanes()) detached_->separate();
    if (deviations_) deviations_->separate();
}

void Processor::require_showable() const {
    if (side_.modifiers.is_modified())
        fail(Code::Unsupported, "a state cannot be output under a control or a dagger");
    if (options_.simulator == Simulator::Coinflip)
        fail(Code::Unsupported, "the coinflip simulator has no state to output");
}

std::vector<std::string> Processor::stabilizers(Qubit count) {
    Tableau shown = static_cast<TableauState&>(*side_.state).tableau;
    std::vector<Qubit> leaked;
    for (Qubit qubit = 0; qubit < qubit_count(); ++qubit) {
        const GatheredNoise noise = gathered_noise(qubit);
        const bool x = contains(frames().x(qubit), 0) != contains(noise.x.data(), 0);
        const bool z = contains(frames().z(qubit), 0) != contains(noise.z.data(), 0);
        shown.apply(as_gate(pauli_of(x, z)), qubit);
        if (side_.clocks && contains(noise.has_leaked.data(), 0)) leaked.push_back(qubit);
    }
    for (const Qubit qubit : leaked) {
        // The register must stay in a pure state, so a leaked qubit is measured unseen.
        if (!shown.known_value(qubit)) {
            const PauliString to_other_outcome = shown.collapse(qubit);
            if (!draws_.below(mix(kHiddenValueKey, qubit), 0.5, lanes_.active).empty())
                for (const auto& [other, pauli] : to_other_outcome) shown.apply(as_gate(pauli), other);
        }
        if (shown.known_value(qubit) == false) shown.apply(as_gate(Pauli::X), qubit);
    }
    std::vector<std::string> generators;
    for (Qubit index = 0; index < count; ++index) {
        const auto [paulis, is_negative] = shown.generator(index);
        std::string& text = generators.emplace_back(count + 1, '_');
        text[0] = is_negative ? '-' : '+';
        for (const auto& [qubit, pauli] : paulis) text[qubit + 1] = letter_of(pauli);
    }
    return generators;
}

void Processor::inspect(std::span<const Qubit> qubits, const State::Inspector& look) {
    separate_states();
    side_.state->separate_lanes(context_);
    PauliString frame;
    std::vector<Qubit> leaked;
    for (const Qubit qubit : qubits) {
        bool x = context_.split_by(frames().x(qubit));
        bool z = context_.split_by(frames().z(qubit));
        // Under Selene's model a leak only changes readings, and Selene shows the qubit as if it had none.
        if (side_.clocks) {
            const GatheredNoise noise = gathered_noise(qubit);
            x ^= context_.split_by(noise.x.data());
            z ^= context_.split_by(noise.z.data());
            if (context_.split_by(noise.has_leaked.data())) leaked.push_back(qubit);
        }
        if (x || z) frame.emplace_back(qubit, pauli_of(x, z));
    }
    if (leaked.empty()) return side_.state->inspect(qubits, frame, look, context_);

    const auto look_at_ones = [&](const StateVector& hidden) {
        StateVector shown = hidden;
        for (const Qubit qubit : leaked) {
            if (!shown.known_value(qubit) && options_.output_state) {
                // A single shot's whole register must stay in a pure state, so the qubit is measured unseen.
                const auto [zero, one] = shown.weights(qubit);
                const Word key = mix(kHiddenValueKey, qubit);
                shown.collapse(qubit, !draws_.below(key, one / (zero + one), lanes_.active).empty());
            }
            if (!shown.known_value(qubit)) trace_out(shown, qubit);
            if (shown.known_value(qubit) == false) shown.apply(matrix_of(Pauli::X), qubit);
        }
        shown.make_readable();
        look(shown);
    };
    side_.state->inspect(qubits, frame, look_at_ones, context_);
}

Cell Processor::expectation(const PauliSum& sum) {
    separate_states();
    const bool is_noisy = side_.clocks || faults_.has_leakage();
    std::map<Qubit, GatheredNoise> noise;
    std::vector<PauliString> paulis;
    std::vector<double> coefficients;
    for (const PauliTerm& term : sum) {
        PauliString& kept = paulis.emplace_back();
        double& coefficient = coefficients.emplace_back(term.coefficient);
        for (const auto& [qubit, pauli] : term.paulis) {
            if (is_noisy && !noise.contains(qubit)) noise.emplace(qubit, gathered_noise(qubit));
            // A leaked qubit is only hidden in the state. It counts as its mean reading, in any basis.
            if (faults_.has_leakage() && context_.split_by(noise.at(qubit).has_leaked.data())) {
                coefficient *= 1 - 2 * faults_.model().leaked_reads_one;
            } else {
                kept.emplace_back(qubit, pauli);
            }
        }
    }
    std::optional<std::vector<lanes::Cell>> values;
    while (!(values = side_.state->expectations(paulis, context_))) change_simulator();

    const lanes::Mask& active = lanes_.active;
    const lanes::Block is_negated = lanes_.new_bits();
    std::vector<double> totals(lanes_.size());
    for (std::size_t i = 0; i < sum.size(); ++i) {
        const lanes::Cell& value = (*values)[i];
        if (value.is_same({0})) continue;
        frames().find_anticommuting(paulis[i], is_negated.data());
        for (const auto& [qubit, pauli] : paulis[i]) {
            if (is_noisy && has_z(pauli))
                lanes::kernels::add(active, noise.at(qubit).x.data(), is_negated.data());
            if (is_noisy && has_x(pauli))
                lanes::kernels::add(active, noise.at(qubit).z.data(), is_negated.data());
        }
        active.for_each_lane([&](lanes::Lane lane) {
            const double term = coefficients[i] * as_real(value.at(lane));
            totals[lane] += contains(is_negated.data(), lane) ? -term : term;
        });
    }
    return lanes_.for_each_lane([&](lanes::Lane lane) { return from_real(totals[lane]); });
}

}  // namespace hugrun::quantum
