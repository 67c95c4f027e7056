// How the tracer's sides split, take turns and merge.

#include "extension/fail.hpp"
#include "runtime/analysis/tracer.hpp"

namespace hugrun::analysis {
namespace {

using vm::Opcode;

constexpr std::size_t kMostSides = 4096;
/// Each level of a recursion makes every side more costly, so this limit is lower.
constexpr std::size_t kMostLevels = 256;
/// Guards are kept small, so that what is done under them, and their union, can be followed exactly.
constexpr int kShareOfEffortToSplit = 4;
constexpr int kTimesEffortToMerge = 100;

}  // namespace

/// Returns the guards of the running shots in which the condition is false, and of those in which it is true.
std::array<Bit, 2> Tracer::guards_by(Bit condition) {
    const std::int64_t effort = bits_.usual_effort / kShareOfEffortToSplit;
    const auto by = [&](Bit bit) {
        return std::array{bits_.both(cursor_.guard, negated(bit), effort),
                          bits_.both(cursor_.guard, bit, effort)};
    };
    std::array<Bit, 2> guards = by(condition);
    if (!is_lost(guards[0]) && !is_lost(guards[1])) return guards;
    const Bit stand_in = symbols_.stand_in_for(condition);
    return {bits_.both_exactly(cursor_.guard, negated(stand_in)),
            bits_.both_exactly(cursor_.guard, stand_in)};
}

void Tracer::note_split() {
    if (cursor_.guard == kTrue) outermost_branch_ = side_.call_stack();
    cursor_.splits.push_back({symbols_.here(), cursor_.guard});
}

/// The running side keeps the first guard, and the one that is returned has the second.
Tracer::GuardedSide& Tracer::split(std::array<Bit, 2> guards) {
    if (waiting_.size() == kMostSides || cursor_.splits.size() == kMostSides)
        fail(Code::LimitExceeded, "measurements split the shots into more than {} branches at once",
             kMostSides);
    if (side_.depth >= kMostLevels && cursor_.splits.size() >= kMostLevels)
        fail(Code::NotExpressible, "measurements keep a recursion going for more than {} calls", kMostLevels);
    note_split();
    GuardedSide& other = waiting_.emplace_back(GuardedSide{side_, cursor_});
    cursor_.guard = guards[0];
    other.cursor.guard = guards[1];
    return other;
}

Word Tracer::split_by_value(Word word) {
    if (!Words::is_token(word)) return word;
    Words::Digits digits = words_.digits(word);
    for (Bit& bit : digits) {
        if (is_constant(bit)) continue;
        if (const std::optional<bool> decided = decide(bit, std::nullopt)) {
            bit = *decided ? kTrue : kFalse;
            continue;
        }
        const std::array guards = {bits_.both(cursor_.guard, negated(bit), bits_.usual_effort),
                                   bits_.both(cursor_.guard, bit, bits_.usual_effort)};
        for (const Bit guard : guards) {
            if (!is_lost(guard)) continue;
            note_split();
            symbols_.reasons_used.push_back(reason_of(guard));
            fail(Code::NotExpressible, "an operand must be known, but {}", symbols_.obstacle(guard));
        }
        bit = guards[0] == kFalse ? kTrue : kFalse;
        if (guards[0] == kFalse || guards[1] == kFalse) continue;
        vm::Side& other = split(guards).side;
        other.rank = vm::rank_at(other.next);
        other.is_midway = true;
    }
    return words_.from_digits(digits);
}

void Tracer::note_jump(vm::Side& side, Cursor& cursor, vm::Address from, vm::Address target) const {
    side.rank = vm::rank_after_jump(program_, from, target);
    side.next = target;
    cursor.repeats_loop = target <= from;
}

void Tracer::branch(Bit condition, vm::Address target) {
    const vm::Address from = side_.next;
    if (!is_constant(condition)) {
        const bool stays_alive = !is_dead_end(target);
        const auto advice =
            stays_alive == is_dead_end(side_.next + 1) ? std::optional(stays_alive) : std::nullopt;
        if (const std::optional<bool> decided = decide(condition, advice))
            condition = *decided ? kTrue : kFalse;
    }
    const std::array<Bit, 2> guards =
        is_constant(condition) ? std::array{negated(condition), condition} : guards_by(condition);
    if (guards[0] == kFalse || guards[1] == kFalse)
        return note_jump(side_, cursor_, from, guards[0] == kFalse ? target : from + 1);
    auto& [other, its_cursor] = split(guards);
    note_jump(other, its_cursor, from, target);
    note_jump(side_, cursor_, from, from + 1);
    // Sides that leave a loop wait for its end, which never comes if a measurement decides it.
    for (const GuardedSide& waiting : waiting_) {
        for (const vm::Side* const side : std::array{&side_, &other}) {
            if (waiting.side.next == side->next && !waiting.side.is_midway &&
                std::is_eq(compare(waiting.side, *side)))
                require_mergeable(waiting.cursor);
        }
    }
    choose_side();
}

/// Returns whether the code runs straight into an exit or a panic.
bool Tracer::is_dead_end(vm::Address address) const {
    constexpr int kFarthest = 64;
    for (int i = 0; i < kFarthest; ++i) {
        const vm::Instruction& instruction = program_.code[address];
        const Opcode opcode = instruction.opcode;
        if (opcode == Opcode::Exit || opcode == Opcode::Panic) return true;
        if (is_conditional_jump(opcode) || opcode == Opcode::Switch || opcode == Opcode::Return) return false;
        address = opcode == Opcode::Jump ? instruction.d : address + 1;
    }
    return false;
}

void Tracer::resume_last() {
    side_ = std::move(waiting_.back().side);
    cursor_ = std::move(waiting_.back().cursor);
    waiting_.pop_back();
}

void Tracer::choose_side() {
    const auto merge_all = [&] {
        if (side_.is_midway || program_.is_merge_point[side_.next] == 0) return;
        for (std::size_t i = waiting_.size(); i-- > 0;) {
            if (merge(waiting_[i])) waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(i));
        }
        if (!waiting_.empty() || has_any_side_ended_) return;
        cursor_.guard = kTrue;
        cursor_.splits.clear();
    };
    // Sides that wait at one place are merged as they arrive, so that a loop leaves few behind.
    merge_all();
    const auto goes_before = [&](const vm::Side& a, const vm::Side& b) {
        if (runs_dead_ends_first_ && is_dead_end(a.next) != is_dead_end(b.next)) return is_dead_end(a.next);
        const std::strong_ordering order = compare(a, b);
        return std::is_lt(order) || (std::is_eq(order) && a.is_midway && !b.is_midway);
    };
    for (GuardedSide& waiting : waiting_) {
        if (!goes_before(waiting.side, side_)) continue;
        std::swap(waiting.side, side_);
        std::swap(waiting.cursor, cursor_);
    }
    merge_all();
    // Every side in a loop has come to its end, so those that repeat it start again together.
    for (GuardedSide& waiting : waiting_) {
        if (std::is_eq(compare(waiting.side, side_))) waiting.side.rank = vm::rank_at(waiting.side.next);
    }
    side_.rank = vm::rank_at(side_.next);
}

std::vector<std::uint32_t> Tracer::live_registers() const {
    const vm::LiveRegisters in_use(program_, side_);
    std::vector<std::uint32_t> live;
    for (std::uint32_t i = 0; i < side_.top; ++i) {
        if (in_use.contains(i)) live.push_back(i);
    }
    return live;
}

bool Tracer::merge(GuardedSide& other) {
    if (other.side.is_midway || other.side.next != side_.next || std::is_neq(compare(other.side, side_)))
        return false;
    require_mergeable(other.cursor);
    if (side_.quantum.qubits != other.side.quantum.qubits ||
        side_.quantum.modifiers != other.side.quantum.modifiers || !side_.locals.matches(other.side.locals) ||
        !absorb(other.cursor))
        return false;

    for (const std::uint32_t i : live_registers()) {
        Word& own = side_.registers.words[i];
        own = words_.choose(cursor_.guard, own, other.side.registers.words[i]);
    }
    const Bit joined =
        waiting_.size() == 1 && !has_any_side_ended_
            ? kTrue
            : bits_.either(cursor_.guard, other.cursor.guard, kTimesEffortToMerge * bits_.usual_effort);
    if (is_lost(joined))
        fail(Code::LimitExceeded, "the branches on measurements are too intricate to follow");
    cursor_.guard = joined;
    if (other.cursor.splits.size() < cursor_.splits.size()) cursor_.splits = std::move(other.cursor.splits);
    cursor_.splits.erase(std::ranges::find(cursor_.splits, joined, &Cursor::Split::guard),
                         cursor_.splits.end());
    return true;
}

}  // namespace hugrun::analysis
