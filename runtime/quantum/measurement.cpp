// The processor's allocations, measurements and resets. None of them changes the state for a qubit whose
// value it knows: the frames make up the difference.

#include "extension/fail.hpp"
#include "runtime/lanes/kernels.hpp"
#include "runtime/noise/error_plugin.hpp"
#include "runtime/quantum/processor.hpp"
#include "runtime/states/detached_states.hpp"
#include "runtime/states/outcome_draw.hpp"
#include "runtime/states/stabilizer/deviations.hpp"

namespace hugrun::quantum {
namespace {

using lanes::Mask;
using Kind = NativeOp::Kind;

}  // namespace

/// Puts a qubit whose value the state knows in |0>.
void Processor::clear_qubit(Qubit qubit) {
    frames().clear(qubit);
    if (detached_ && detached_->has_active_lanes())
        return frames().flip(qubit, Pauli::X, detached_->known_ones(qubit));
    if (side_.state->known_value(qubit) == true) frames().flip(qubit, Pauli::X, lanes_.active);
}

void Processor::reset(Qubit qubit, Word position, bool is_noisy) {
    step([&] {
        if (plugin_ && is_noisy) {
            hand_to_plugin({Kind::Reset, {qubit}}, mix(position, 1));
        } else {
            clear_qubit(qubit);
        }
        if (recorder != nullptr) recorder->reset(qubit);
        faults_.after_reset(qubit, position, !is_noisy);
        trace({Kind::Reset, {qubit}});
    });
    if (const auto& attached = faults_.model().attached_after_reset; is_noisy && !attached.empty())
        run_attached(attached, {Site::Source::Reset, {qubit, kNoQubit}, position}, nullptr);
}

Qubit Processor::allocate(Word position) {
    const Qubit limit = std::min(kMostQubits, options_.qubit_limit.value_or(kMostQubits));
    if (side_.steps_done == 0 && side_.qubits.lowest_free() >= limit) return kNoQubit;
    steps_ = 0;
    step([&] {
        const Qubit qubit = side_.result.word = side_.qubits.take();
        if (plugin_) add_qubits_for_plugin(qubit);
        context_.qubit_count = std::max(context_.qubit_count, qubit + 1);
        has_used_qubits_ = true;
        trace({Kind::Allocate, {qubit}});
        if (listener != nullptr) listener->allocated(qubit);
        if (keeps_freed_qubits_) collapse(qubit, position, std::nullopt);
    });
    reset(side_.result.word, position);
    side_.steps_done = 0;
    return side_.result.word;
}

std::optional<bool> Processor::replayed_outcome() {
    const auto& [outcomes, then_measure] = *options_.replay;
    if (replayed_ < outcomes.size()) return outcomes[replayed_++];
    if (!then_measure)
        fail(Code::InvalidOption, "the shot makes more measurements than the replay's {}", outcomes.size());
    return std::nullopt;
}

void Processor::finish_shot() const {
    if (plugin_) plugin_->end_shot();
    if (options_.replay && replayed_ < options_.replay->outcomes.size()) {
        fail(Code::InvalidOption, "the shot made {}, but the replay has {}",
             counted(replayed_, "measurement"), options_.replay->outcomes.size());
    }
}

/// Afterwards the state knows the qubit's value, which the frames turn into each lane's outcome.
void Processor::collapse(Qubit qubit, Word position, std::optional<bool> replayed) {
    if (!detached_ || !detached_->has_active_lanes()) return collapse_state(qubit, position, replayed);
    detached_->for_each_state([&] { collapse_state(qubit, position, replayed); });
}

void Processor::collapse_state(Qubit qubit, Word position, std::optional<bool> replayed) {
    OutcomeDraw::Chooser chooser;
    if (faults_.script != nullptr) chooser = [this, position] { return faults_.script->outcome(position); };
    OutcomeDraw draw(draws_, position, replayed, std::move(chooser));
    if (const Mask deviating = deviations_ ? deviations_->among(lanes_.active) : Mask(); !deviating.empty())
        return deviations_->measure(qubit, draw, deviating);
    for (;; change_simulator()) {
        if (const std::optional<bool> known = side_.state->known_value(qubit)) {
            // This throws if the replay demands the other outcome.
            if (replayed) draw.decided(*known != context_.split_by(frames().x(qubit)) ? 1 : 0);
            return;
        }
        if (side_.state->measure(qubit, draw, context_)) return;
    }
}

lanes::Block Processor::outcomes_of(Qubit qubit, Word position, std::optional<bool> replayed) {
    lanes::Block outcomes = lanes_.new_bits();
    Word* const out = outcomes.data();
    if (options_.simulator == Simulator::Coinflip) {
        const Mask ones = draws_.below(position, replayed ? *replayed : options_.coin_bias, lanes_.active);
        lanes::kernels::set(lanes_.active, false, out);
        lanes::kernels::set(ones, true, out);
    } else if (detached_ && detached_->has_active_lanes()) {
        lanes::kernels::copy(lanes_.active, {frames().x(qubit)}, out);
        if (const Mask ones = detached_->known_ones(qubit); !ones.empty()) lanes::kernels::flip(ones, out);
    } else {
        const lanes::BitRow flipped{frames().x(qubit)};
        lanes::kernels::copy(lanes_.active, side_.state->known_value(qubit) == true ? ~flipped : flipped,
                             out);
    }
    return outcomes;
}

lanes::Cell Processor::report(Qubit qubit, Readout readout, Word position, std::optional<bool> replayed) {
    lanes::Block outcomes = outcomes_of(qubit, position, replayed);
    const Mask leaked =
        faults_.has_leakage() ? lanes_.where(lanes_.active, {frames().leaked(qubit)}) : Mask();
    if (readout != Readout::MeasureIdeal) faults_.misread(qubit, outcomes.data(), leaked, position);
    lanes::Cell reported = lanes_.from_bits(std::move(outcomes));
    if (readout == Readout::MeasureLeaked) lanes_.blend(reported, {2}, leaked, lanes_.active);
    return reported;
}

lanes::Cell Processor::measure(Qubit qubit, Readout readout, Word position) {
    Modifiers& modifiers = side_.modifiers;
    if (!modifiers.is_modified()) {
        steps_ = 0;
        lanes::Cell reported = measure_now(qubit, readout, position);
        side_.steps_done = 0;
        return reported;
    }
    // A daggered variant runs under an even number of daggers. What gives no outcome can wait with its gates.
    if ((readout != Readout::Free && readout != Readout::Reset) || modifiers.is_inverted() ||
        !modifiers.controls().empty())
        fail(Code::Unsupported, "a qubit cannot be measured, reset or freed under a control or a dagger");
    modifiers.submit({.operation = {nullptr, {qubit}}, .position = position, .readout = readout});
    return {};
}

void Processor::abandon(Qubit qubit) {
    if (listener != nullptr) listener->measured(qubit, Readout::Free, {});
    trace({Kind::Free, {qubit}});
    side_.qubits.release(qubit);
}

/// Collapses the qubit, and returns what is reported.
lanes::Cell Processor::read_out(Qubit qubit, Readout readout, Word position) {
    const bool is_seen = readout != Readout::Free && readout != Readout::Reset;
    const Kind kind = readout == Readout::MeasureLeaked ? Kind::MeasureLeaked : Kind::Measure;
    lanes::Cell reported;
    if (plugin_ && readout != Readout::MeasureIdeal) {
        if (is_seen) reported = {hand_to_plugin({kind, {qubit}}, position)};
    } else {
        // As on Selene, the reading of a leaked qubit is no part of a replay.
        const bool is_replayed = is_seen && options_.replay &&
                                 !(faults_.has_leakage() && context_.split_by(frames().leaked(qubit)));
        const std::optional<bool> replayed = is_replayed ? replayed_outcome() : std::nullopt;
        if (options_.simulator != Simulator::Coinflip && !(keeps_freed_qubits_ && readout == Readout::Free))
            collapse(qubit, position, replayed);
        if (is_seen) reported = report(qubit, readout, position, replayed);
    }
    if (is_seen && options_.trace)
        trace({.kind = kind, .qubits = {qubit}, .outcome = static_cast<unsigned>(reported.at(0))});
    return reported;
}

lanes::Cell Processor::measure_now(Qubit qubit, Readout readout, Word position) {
    if (side_.clocks && readout != Readout::Free && readout != Readout::Reset &&
        readout != Readout::MeasureIdeal)
        prepare_measurement(qubit, readout, position);
    step([&] {
        side_.result = read_out(qubit, readout, position);
        if (listener != nullptr) listener->measured(qubit, readout, side_.result);
        if (!resets(readout) || readout == Readout::MeasureKeep) trace({Kind::Free, {qubit}});
        if (readout == Readout::MeasureKeep) trace({Kind::Allocate, {qubit}});
        if (!resets(readout)) side_.qubits.release(qubit);
    });
    if (resets(readout)) reset(qubit, position, readout != Readout::MeasureIdeal);
    if (readout == Readout::MeasureKeep) restore_outcome(qubit, position);
    return std::exchange(side_.result, {});
}

/// Flips a qubit that has just been reset, in the lanes that reported 1.
void Processor::restore_outcome(Qubit qubit, Word position) {
    wait_for_results();
    const Operation flip{&gate_of(GateId::X), {qubit}};
    Mask ones = std::move(lanes_.partition(side_.result)[1]);
    if (ones.empty()) return;
    if (keeps_paulis_in_frames()) {
        side_.steps_done = 0;
        return apply_pauli(flip, position, std::move(ones), true);
    }
    if (!split_by(ones)) return;
    if (listener != nullptr) step([&] { listener->applying({flip, position}, true); });
    run_noisy(flip, position);
}

}  // namespace hugrun::quantum
