// The processor's allocations, measurements and resets. None of them changes the state for a qubit whose
// value it knows: the frames make up the difference.

#include "extension/fail.hpp"
#include "runtime/lanes/kernels.hpp"
#include "runtime/quantum/processor.hpp"
#include "runtime/states/outcome_draw.hpp"

namespace hugrun::quantum {
namespace {

using lanes::Mask;
using Kind = NativeOp::Kind;

}  // namespace

void Processor::reset(Qubit qubit, Word position, bool is_noisy) {
    frames().clear(qubit);
    if (side_.state->known_value(qubit) == true) frames().flip(qubit, Pauli::X, lanes_.active);
    if (recorder != nullptr) recorder->reset(qubit);
    if (is_noisy) faults_.after_reset(qubit, position);
    trace({Kind::Reset, {qubit}});
}

Qubit Processor::allocate(Word position) {
    if (side_.qubits.lowest_free() >= std::min(kMostQubits, options_.qubit_limit.value_or(kMostQubits)))
        return kNoQubit;
    const Qubit qubit = side_.qubits.take();
    context_.qubit_count = std::max(context_.qubit_count, qubit + 1);
    has_used_qubits_ = true;
    trace({Kind::Allocate, {qubit}});
    if (keeps_freed_qubits_) collapse(qubit, position, std::nullopt);
    if (listener != nullptr) listener->allocated(qubit);
    reset(qubit, position);
    return qubit;
}

std::optional<bool> Processor::replayed_outcome() {
    const auto& [outcomes, then_measure] = *options_.replay;
    if (replayed_ < outcomes.size()) return outcomes[replayed_++];
    if (!then_measure)
        fail(Code::InvalidOption, "the shot makes more measurements than the replay's {}", outcomes.size());
    return std::nullopt;
}

void Processor::finish_shot() const {
    if (options_.replay && replayed_ < options_.replay->outcomes.size()) {
        fail(Code::InvalidOption, "the shot made {}, but the replay has {}",
             counted(replayed_, "measurement"), options_.replay->outcomes.size());
    }
}

/// Afterwards the state knows the qubit's value, which the frames turn into each lane's outcome.
void Processor::collapse(Qubit qubit, Word position, std::optional<bool> replayed) {
    OutcomeDraw::Chooser chooser;
    if (faults_.script != nullptr) chooser = [this, position] { return faults_.script->outcome(position); };
    OutcomeDraw draw(draws_, position, replayed, std::move(chooser));
    for (;; change_simulator()) {
        if (const std::optional<bool> known = side_.state->known_value(qubit)) {
            // This throws if the replay demands the other outcome.
            if (replayed) draw.decided(*known != context_.split_by(frames().x(qubit)) ? 1 : 0);
            return;
        }
        if (side_.state->measure(qubit, draw, context_)) return;
    }
}

lanes::Cell Processor::report(Qubit qubit, Readout readout, Word position, std::optional<bool> replayed) {
    lanes::Block outcomes = lanes_.new_bits();
    Word* const out = outcomes.data();
    if (options_.simulator == Simulator::Coinflip) {
        const Mask ones = draws_.below(position, replayed ? *replayed : options_.coin_bias, lanes_.active);
        lanes::kernels::set(lanes_.active, false, out);
        lanes::kernels::set(ones, true, out);
    } else {
        const lanes::BitRow flipped{frames().x(qubit)};
        lanes::kernels::copy(lanes_.active, side_.state->known_value(qubit) == true ? ~flipped : flipped,
                             out);
    }
    const Mask leaked =
        faults_.has_leakage() ? lanes_.where(lanes_.active, {frames().leaked(qubit)}) : Mask();
    if (readout != Readout::MeasureIdeal) faults_.misread(qubit, out, leaked, position);
    lanes::Cell reported = lanes_.from_bits(std::move(outcomes));
    const bool sees_leakage = readout == Readout::MeasureLeaked;
    if (sees_leakage) lanes_.blend(reported, {2}, leaked, lanes_.active);
    if (!options_.trace) return reported;
    trace({.kind = sees_leakage ? Kind::MeasureLeaked : Kind::Measure,
           .qubits = {qubit},
           .outcome = static_cast<unsigned>(reported.at(0))});
    return reported;
}

lanes::Cell Processor::measure(Qubit qubit, Readout readout, Word position) {
    Modifiers& modifiers = side_.modifiers;
    if (!modifiers.is_modified()) return measure_now(qubit, readout, position);
    // A daggered variant runs under an even number of daggers. What gives no outcome can wait with its gates.
    if ((readout != Readout::Free && readout != Readout::Reset) || modifiers.is_inverted() ||
        !modifiers.controls().empty())
        fail(Code::Unsupported, "a qubit cannot be measured, reset or freed under a control or a dagger");
    modifiers.submit({.operation = {nullptr, {qubit}}, .position = position, .readout = readout});
    return {};
}

lanes::Cell Processor::measure_now(Qubit qubit, Readout readout, Word position) {
    const bool is_seen = readout != Readout::Free && readout != Readout::Reset;
    // As on Selene, the reading of a leaked qubit is no part of a replay.
    const bool is_replayed =
        is_seen && options_.replay && !(faults_.has_leakage() && context_.split_by(frames().leaked(qubit)));
    const std::optional<bool> replayed = is_replayed ? replayed_outcome() : std::nullopt;
    if (options_.simulator != Simulator::Coinflip && !(keeps_freed_qubits_ && readout == Readout::Free))
        collapse(qubit, position, replayed);
    lanes::Cell reported = is_seen ? report(qubit, readout, position, replayed) : lanes::Cell();
    if (listener != nullptr) listener->measured(qubit, readout, reported);

    if (!resets(readout) || readout == Readout::MeasureKeep) trace({Kind::Free, {qubit}});
    if (readout == Readout::MeasureKeep) trace({Kind::Allocate, {qubit}});
    if (resets(readout)) {
        reset(qubit, position, readout != Readout::MeasureIdeal);
    } else {
        side_.qubits.release(qubit);
    }
    if (readout != Readout::MeasureKeep) return reported;
    if (Mask ones = std::move(lanes_.partition(reported)[1]); !ones.empty())
        lanes_.within(std::move(ones), [&] { apply({&gate_of(GateId::X), {qubit}}, position, true); });
    return reported;
}

}  // namespace hugrun::quantum
