// How the tracer's ways part, take turns and rejoin.

#include "extension/fail.hpp"
#include "runtime/analysis/tracer.hpp"

namespace hugrun::analysis {
namespace {

using vm::Opcode;

constexpr std::size_t kMostWays = 4096;
/// Each level of a recursion makes every way dearer, so this limit is lower.
constexpr std::size_t kMostLevels = 256;
/// Guards are kept small, so that what is done under them, and their union, can be followed exactly.
constexpr int kShareOfEffortToSplit = 4;
constexpr int kTimesEffortToJoin = 100;

}  // namespace

/// The running shots in which the condition is false, and those in which it is true.
std::array<Bit, 2> Tracer::split(Bit condition) {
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

void Tracer::note_fork() {
    if (cursor_.guard == kTrue) outermost_branch_ = group_.call_stack();
    cursor_.forks.push_back({symbols_.here(), cursor_.guard});
}

/// The running way keeps the first guard, and the one that is returned has the second.
Tracer::Way& Tracer::part(std::array<Bit, 2> guards) {
    if (waiting_.size() == kMostWays || cursor_.forks.size() == kMostWays)
        fail(Code::LimitExceeded, "measurements send shots on more than {} ways at once", kMostWays);
    if (side_.depth >= kMostLevels && cursor_.forks.size() >= kMostLevels)
        fail(Code::NotExpressible, "measurements keep a recursion going for more than {} calls", kMostLevels);
    note_fork();
    Way& other = waiting_.emplace_back(Way{side_, cursor_});
    cursor_.guard = guards[0];
    other.cursor.guard = guards[1];
    return other;
}

Word Tracer::settled(Word word) {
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
            note_fork();
            symbols_.reasons_used.push_back(reason_of(guard));
            fail(Code::NotExpressible, "an operand must be known, but {}", symbols_.obstacle(guard));
        }
        bit = guards[0] == kFalse ? kTrue : kFalse;
        if (guards[0] == kFalse || guards[1] == kFalse) continue;
        vm::Side& other = part(guards).side;
        other.rank = vm::rank_at(other.next);
        other.is_midway = true;
    }
    return words_.from_digits(digits);
}

void Tracer::jump(const vm::Instruction& instruction, vm::Address target) {
    side_.rank = group_.rank_of_jump(instruction, target);
    cursor_.repeats_loop = target <= side_.next;
    side_.next = target;
}

void Tracer::branch(const vm::Instruction& instruction, Bit condition, vm::Address target) {
    if (!is_constant(condition)) {
        const bool stays_alive = !is_doomed(target);
        const auto advice =
            stays_alive == is_doomed(side_.next + 1) ? std::optional(stays_alive) : std::nullopt;
        if (const std::optional<bool> decided = decide(condition, advice))
            condition = *decided ? kTrue : kFalse;
    }
    const std::array<Bit, 2> guards =
        is_constant(condition) ? std::array{negated(condition), condition} : split(condition);
    if (guards[0] == kFalse || guards[1] == kFalse)
        return jump(instruction, guards[0] == kFalse ? target : side_.next + 1);
    auto& [other, its_cursor] = part(guards);
    its_cursor.repeats_loop = target <= side_.next;
    other.rank = group_.rank_of_jump(instruction, target);
    other.next = target;
    jump(instruction, side_.next + 1);
    // Ways that leave a loop wait for its end, which never comes if a measurement decides it.
    for (const Way& way : waiting_) {
        for (const vm::Side* const side : std::array{&side_, &other}) {
            if (way.side.next == side->next && !way.side.is_midway && std::is_eq(compare(way.side, *side)))
                require_level(way.cursor);
        }
    }
    take_turns();
}

/// Whether the code runs straight into an exit or a panic.
bool Tracer::is_doomed(vm::Address address) const {
    constexpr int kFarthest = 64;
    for (int i = 0; i < kFarthest; ++i) {
        const vm::Instruction& instruction = program_.code[address];
        const Opcode opcode = instruction.opcode;
        if (opcode == Opcode::Exit || opcode == Opcode::Panic) return true;
        const vm::Format format = info(opcode).format;
        if (format == vm::Format::Jump || format == vm::Format::JumpImmediate || opcode == Opcode::Switch ||
            opcode == Opcode::Return)
            return false;
        address = opcode == Opcode::Jump ? instruction.d : address + 1;
    }
    return false;
}

void Tracer::resume(std::size_t index) {
    side_ = std::move(waiting_[index].side);
    cursor_ = std::move(waiting_[index].cursor);
    waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(index));
}

void Tracer::take_turns() {
    const auto join_all = [&] {
        if (side_.is_midway || program_.is_meeting[side_.next] == 0) return;
        for (std::size_t i = waiting_.size(); i-- > 0;) {
            if (merge(waiting_[i])) waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(i));
        }
        if (!waiting_.empty() || has_way_ended_) return;
        cursor_.guard = kTrue;
        cursor_.forks.clear();
    };
    // Ways that wait at one place are joined as they arrive, so that a loop leaves few behind.
    join_all();
    const auto goes_before = [&](const vm::Side& a, const vm::Side& b) {
        if (ends_doomed_ways_first_ && is_doomed(a.next) != is_doomed(b.next)) return is_doomed(a.next);
        const std::strong_ordering order = compare(a, b);
        return std::is_lt(order) || (std::is_eq(order) && a.is_midway && !b.is_midway);
    };
    for (Way& way : waiting_) {
        if (!goes_before(way.side, side_)) continue;
        std::swap(way.side, side_);
        std::swap(way.cursor, cursor_);
    }
    join_all();
    // Every way in a loop has come to its end, so those that repeat it start again together.
    for (Way& way : waiting_) {
        if (std::is_eq(compare(way.side, side_))) way.side.rank = vm::rank_at(way.side.next);
    }
    side_.rank = vm::rank_at(side_.next);
}

std::vector<std::uint32_t> Tracer::live_registers() const {
    const vm::Meeting& meeting =
        *std::ranges::lower_bound(program_.meetings, side_.next, {}, &vm::Meeting::address);
    const vm::Function& function = program_.functions[meeting.function];
    std::vector<std::uint32_t> live;
    for (std::uint32_t i = 0; i < side_.top; ++i) {
        if (i < side_.base || function.is_live(i - side_.base, meeting.point)) live.push_back(i);
    }
    return live;
}

bool Tracer::merge(Way& other) {
    if (other.side.is_midway || other.side.next != side_.next || std::is_neq(compare(other.side, side_)))
        return false;
    require_level(other.cursor);
    if (side_.quantum.qubits != other.side.quantum.qubits ||
        side_.quantum.modifiers != other.side.quantum.modifiers || !have_equal_locals(side_, other.side) ||
        !join(other.cursor))
        return false;

    for (const std::uint32_t i : live_registers()) {
        Word& own = side_.registers.words[i];
        own = words_.choose(cursor_.guard, own, other.side.registers.words[i]);
    }
    const Bit joined =
        waiting_.size() == 1 && !has_way_ended_
            ? kTrue
            : bits_.either(cursor_.guard, other.cursor.guard, kTimesEffortToJoin * bits_.usual_effort);
    if (is_lost(joined))
        fail(Code::LimitExceeded, "the branches on measurements are too intricate to follow");
    cursor_.guard = joined;
    if (other.cursor.forks.size() < cursor_.forks.size()) cursor_.forks = std::move(other.cursor.forks);
    cursor_.forks.erase(std::ranges::find(cursor_.forks, joined, &Cursor::Fork::guard), cursor_.forks.end());
    return true;
}

}  // namespace hugrun::analysis
