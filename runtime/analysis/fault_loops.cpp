// How the fault tracer gets to the end of a loop that random outcomes may repeat for ever.
//
// A shot that comes back to the start of the loop in the state that it had there the time before is dropped:
// whatever it could still do, the trace has already followed from that earlier time. Counters would keep the
// two states apart, so they are *widened*, which makes their values unknown. If such a value is needed later,
// the trace is only approximate, and `loop_to_blame` says which loop to follow exactly in the next one.

#include "extension/fail.hpp"
#include "runtime/analysis/fault_tracer.hpp"

namespace hugrun::analysis {
namespace {

constexpr std::uint64_t kMostArrivals = 50'000'000;
constexpr std::uint64_t kMostBitSteps = 400'000'000;
/// How often shots may leave a loop at random, if its counters are widened and if they are not.
constexpr unsigned kMostWidenedExits = 16;
constexpr unsigned kMostExactExits = 128;

}  // namespace

bool FaultTracer::arrive_at_merge_point() {
    if (++arrivals_ > kMostArrivals || bits_.steps_taken() > kMostBitSteps)
        fail(Code::LimitExceeded, "following them all takes too long");
    if (cursor_.guard == kTrue) loops_.clear();
    if (cursor_.guard == kTrue || !starts_loop_[side_.next]) return true;
    const CallStack place = side_.call_stack();
    const auto [entry, is_new] = loops_.try_emplace(place, Loop{cursor_.guard});
    Loop& loop = entry->second;
    const Bit guard_before = std::exchange(loop.guard, cursor_.guard);
    if (!cursor_.repeats_loop || bits_.both_exactly(cursor_.guard, negated(guard_before)) != kFalse) {
        loop = {cursor_.guard};
        return true;
    }
    if (!have_left_at_random(guard_before)) return true;

    const bool is_exact = exact_loops_.contains(place);
    if (++loop.random_exits > (is_exact ? kMostExactExits : kMostWidenedExits)) {
        const std::uint32_t reason = reason_of(symbols_.unknown("the counter of a loop"));
        widened_[reason] = place;
        symbols_.reasons_used.push_back(reason);
        fail(Code::LimitExceeded,
             "random outcomes repeat a loop that does not come back to an earlier state");
    }
    if (loop.before && (is_exact || !widen(*loop.before, place)))
        loop.guard = cursor_.guard = bits_.both_exactly(cursor_.guard, negated(repeats(*loop.before)));
    loop.before = snapshot();
    if (cursor_.guard != kFalse) return true;
    loops_.erase(entry);
    return false;
}

/// Returns whether the shots that have left since the guard was this one differ from those that stay by
/// random outcomes alone. Shots without a fault decide that, if any stay.
bool FaultTracer::have_left_at_random(Bit guard_before) {
    if (guard_before == cursor_.guard) return false;
    if (const Bit staying = bits_.at_index(cursor_.guard, 0); staying != kFalse)
        return staying != bits_.at_index(guard_before, 0);
    const Bit left = bits_.both_exactly(guard_before, negated(cursor_.guard));
    return bits_.both_exactly(bits_.indices_of(left), bits_.indices_of(cursor_.guard)) != kFalse;
}

FaultTracer::Snapshot FaultTracer::snapshot() {
    Snapshot taken{{side_, cursor_}, {}, effects_.size()};
    for (const auto& [array, size] : array_sizes_)
        taken.arrays[array] = {heap() + array, heap() + array + size};
    return taken;
}

/// Returns whether any register was widened.
bool FaultTracer::widen(const Snapshot& before, const CallStack& loop) {
    bool has_widened = false;
    for (const std::uint32_t i : live_registers()) {
        const Word then = words_.within(cursor_.guard, before.saved.side.registers.words[i]);
        const Word now = words_.within(cursor_.guard, side_.registers.words[i]);
        if (then == now || Words::is_token(then) || Words::is_token(now)) continue;
        const Bit unknown = symbols_.unknown("the counter of a loop");
        widened_[reason_of(unknown)] = loop;
        side_.registers.words[i] = words_.all(unknown);
        has_widened = true;
    }
    return has_widened;
}

/// Returns where a word has a value that was already followed. A lost bit was followed with both of its
/// values.
Bit FaultTracer::covers(Word before, Word now) {
    Bit is_covered = kTrue;
    if (before == now) return is_covered;
    const Words::Digits then = words_.digits(before);
    for (std::size_t i = 0; const Bit digit : words_.digits(now)) {
        if (const Bit earlier = then[i++]; !is_lost(earlier))
            is_covered = is_lost(digit)
                             ? kFalse
                             : bits_.both_exactly(is_covered, negated(bits_.differ_exactly(digit, earlier)));
    }
    return is_covered;
}

/// Returns the shots of the running side that are as they were in the snapshot.
Bit FaultTracer::repeats(Snapshot& before) {
    vm::Side& then = before.saved.side;
    if (side_.quantum.qubits != then.quantum.qubits || side_.quantum.modifiers != then.quantum.modifiers ||
        !side_.locals.matches(then.locals))
        return kFalse;
    Bit same = bits_.both_exactly(cursor_.guard, cursor_.state->equals(*before.saved.cursor.state));
    for (const Bit guard : std::span(effects_).subspan(before.effects))
        same = bits_.both_exactly(same, negated(guard));
    for (const std::uint32_t i : live_registers())
        same = bits_.both_exactly(same, covers(then.registers.words[i], side_.registers.words[i]));
    for (const auto& [array, words] : before.arrays) {
        for (std::size_t i = 0; i < words.size() && array_sizes_.contains(array); ++i)
            same = bits_.both_exactly(same, covers(words[i], heap()[array + i]));
    }
    return same;
}

std::optional<CallStack> FaultTracer::loop_to_blame() const {
    for (auto reason = symbols_.reasons_used.rbegin(); reason != symbols_.reasons_used.rend(); ++reason) {
        const auto found = widened_.find(*reason);
        if (found != widened_.end() && !exact_loops_.contains(found->second)) return found->second;
    }
    return std::nullopt;
}

}  // namespace hugrun::analysis
