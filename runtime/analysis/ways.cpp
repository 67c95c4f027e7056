// How the tracer's ways part, take turns and rejoin.

#include "extension/fail.hpp"
#include "runtime/analysis/tracer.hpp"

namespace hugrun::analysis {
namespace {

using vm::Opcode;

constexpr std::size_t kMostWays = 4096;
/// Guards are kept small, so that what is done under them, and their union, can be followed exactly.
constexpr int kEffortToSplit = Bits::kUsualEffort / 4;
constexpr int kEffortToJoin = Bits::kUsualEffort * 100;

}  // namespace

/// The running shots in which the condition is false, and those in which it is true.
std::array<Bit, 2> Tracer::split(Bit condition) {
    const auto by = [&](Bit bit) {
        return std::array{timeline_.bits.both(cursor_.guard, negated(bit), kEffortToSplit),
                          timeline_.bits.both(cursor_.guard, bit, kEffortToSplit)};
    };
    const std::array<Bit, 2> guards = by(condition);
    return is_lost(guards[0]) || is_lost(guards[1]) ? by(timeline_.stand_in_for(condition)) : guards;
}

/// The running way keeps the first guard, and the one that is returned has the second.
Tracer::Way& Tracer::part(std::array<Bit, 2> guards) {
    if (waiting_.size() == kMostWays || cursor_.forks.size() == kMostWays)
        fail(Code::LimitExceeded, "measurements send shots on more than {} ways at once", kMostWays);
    cursor_.forks.push_back({timeline_.places.of(group_), cursor_.guard});
    Way& other = waiting_.emplace_back(Way{side_, cursor_});
    cursor_.guard = guards[0];
    other.cursor.guard = guards[1];
    return other;
}

Word Tracer::settle(vm::Register where) {
    if (!Words::is_token(at(where))) return at(where);
    Words::Digits digits = words_.digits(at(where));
    for (Bit& bit : digits) {
        if (is_constant(bit)) continue;
        const std::array guards = {timeline_.bits.both(cursor_.guard, negated(bit)),
                                   timeline_.bits.both(cursor_.guard, bit)};
        for (const Bit guard : guards) {
            if (is_lost(guard))
                fail(Code::NotExpressible, "an operand must be known, but {}", timeline_.obstacle(guard));
        }
        bit = guards[0] == kFalse ? kTrue : kFalse;
        if (guards[0] == kFalse || guards[1] == kFalse) continue;
        vm::Side& other = part(guards).side;
        other.rank = vm::rank_at(other.next);
        other.is_midway = true;
    }
    return at(where) = words_.from_digits(digits);
}

void Tracer::jump(const vm::Instruction& instruction, vm::Address target) {
    side_.rank = group_.rank_of_jump(instruction, target);
    side_.next = target;
}

void Tracer::branch(const vm::Instruction& instruction, Bit condition, vm::Address target) {
    const std::array<Bit, 2> guards =
        is_constant(condition) ? std::array{negated(condition), condition} : split(condition);
    if (guards[0] == kFalse || guards[1] == kFalse)
        return jump(instruction, guards[0] == kFalse ? target : side_.next + 1);
    vm::Side& other = part(guards).side;
    other.rank = group_.rank_of_jump(instruction, target);
    other.next = target;
    jump(instruction, side_.next + 1);
    // Ways that leave a loop wait for its end, which never comes if a measurement decides it.
    for (const Way& way : waiting_) {
        for (const vm::Side* const side : {&side_, &other}) {
            if (way.side.next == side->next && !way.side.is_midway && std::is_eq(compare(way.side, *side)))
                timeline_.require_level(cursor_, way.cursor);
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
    if (!waiting_.empty() || timeline_.has_ended()) return;
    // The others were left out, so these are all the shots that count.
    cursor_.guard = kTrue;
    cursor_.forks.clear();
}

void Tracer::take_turns() {
    const auto join_all = [&] {
        if (side_.is_midway || program_.is_meeting[side_.next] == 0) return;
        for (std::size_t i = waiting_.size(); i-- > 0;) {
            if (merge(waiting_[i])) waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(i));
        }
        if (!waiting_.empty() || timeline_.has_ended()) return;
        cursor_.guard = kTrue;
        cursor_.forks.clear();
    };
    // Ways that wait at one place are joined as they arrive, so that a loop leaves few behind.
    join_all();
    const auto goes_before = [&](const vm::Side& a, const vm::Side& b) {
        if (for_decoder_ && is_doomed(a.next) != is_doomed(b.next)) return is_doomed(a.next);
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

bool Tracer::merge(Way& other) {
    if (other.side.is_midway || other.side.next != side_.next || std::is_neq(compare(other.side, side_)))
        return false;
    timeline_.require_level(cursor_, other.cursor);
    if (side_.track.qubits != other.side.track.qubits ||
        side_.track.modifiers != other.side.track.modifiers || !have_equal_locals(side_, other.side))
        return false;

    const vm::Meeting& meeting =
        *std::ranges::lower_bound(program_.meetings, side_.next, {}, &vm::Meeting::address);
    const vm::Function& function = program_.functions[meeting.function];
    for (std::uint32_t i = 0; i < side_.top; ++i) {
        Word& own = side_.registers.words[i];
        const Word theirs = other.side.registers.words[i];
        if (own != theirs && (i < side_.base || function.is_live(i - side_.base, meeting.point)))
            own = words_.choose(cursor_.guard, own, theirs);
    }
    const Bit joined = waiting_.size() == 1 && !timeline_.has_ended()
                           ? kTrue
                           : timeline_.bits.either(cursor_.guard, other.cursor.guard, kEffortToJoin);
    if (is_lost(joined))
        fail(Code::LimitExceeded, "the branches on measurements are too intricate to follow");
    cursor_.guard = joined;
    if (other.cursor.forks.size() < cursor_.forks.size()) cursor_.forks = std::move(other.cursor.forks);
    cursor_.forks.erase(std::ranges::find(cursor_.forks, joined, &Cursor::Fork::guard), cursor_.forks.end());
    return true;
}

}  // namespace hugrun::analysis
