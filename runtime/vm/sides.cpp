// How the shots of a group part into sides, take turns and merge again.

#include <algorithm>

#include "runtime/base/memory.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::vm {
namespace {

/// Whether the code ends the shot at once. Such a side goes first, so that it does not hold on to a state.
bool ends_soon(const Instruction* at) {
    for (const Instruction* const limit = at + 16; at != limit; ++at) {
        if (at->opcode == Opcode::Exit || at->opcode == Opcode::Panic) return true;
        const bool is_straight = at->opcode == Opcode::Const || at->opcode == Opcode::Move ||
                                 at->opcode == Opcode::Output || at->opcode == Opcode::Free;
        if (!is_straight) return false;
    }
    return false;
}

}  // namespace

void Group::branch(const Instruction& instruction) {
    pace_.count(Pace::Step::OnColumns);
    if (instruction.opcode == Opcode::Switch) {
        const Cell index = lanes_.apply({[](Word a, Word b) { return std::min(a, b); }},
                                        read_register(instruction.a), {instruction.c - 1});
        std::vector<Way> ways;
        for (auto& [value, mask] : lanes_.classes(index))
            ways.push_back({executable().operands[instruction.b + value], std::move(mask)});
        return fork(instruction, ways);
    }
    const bool is_guard =
        instruction.opcode == Opcode::GuardedGet || instruction.opcode == Opcode::GuardedSet;
    const OpcodeInfo& test = info(is_guard ? Opcode::GeU : plain(instruction.opcode));
    const Cell right = info(instruction.opcode).format == Format::Jump ? read_register(instruction.b)
                                                                       : Cell{extended(instruction.b)};
    auto [no, yes] = lanes_.partition(
        lanes_.apply({test.evaluate, test.evaluate_wide}, read_register(instruction.a), right));
    Way ways[] = {{side_.next + 1, std::move(no)}, {instruction.d, std::move(yes)}};
    fork(instruction, std::span(ways).subspan(ways[0].lanes.empty() ? 1 : 0,
                                              ways[0].lanes.empty() || ways[1].lanes.empty() ? 1 : 2));
}

Rank Group::rank_of_jump(const Instruction& instruction, Address target) const {
    if (target > side_.next) return rank_at(target);
    const bool is_natural = instruction.opcode != Opcode::Switch && instruction.c != 0;
    return rank_after(is_natural ? executable().loops[instruction.c] : Loop{target, side_.next});
}

void Group::fork(const Instruction& instruction, std::span<Way> ways) {
    const auto urgency = [&](const Way& way) {
        return ends_soon(&executable().code[way.target]) ? 0 : rank_of_jump(instruction, way.target);
    };
    Way& first = ways.size() == 1 ? ways[0] : *std::ranges::min_element(ways, {}, urgency);
    for (Way& way : ways) {
        if (&way == &first) continue;
        std::unique_ptr<Side> other = copy_side(std::move(way.lanes));
        other->rank = rank_of_jump(instruction, way.target);
        other->next = way.target;
        wait(std::move(other));
    }
    lanes_.active = std::move(first.lanes);
    if (first.target > side_.next || !repeat_loop(instruction, first.target)) side_.next = first.target;
}

bool Group::repeat_loop(const Instruction& instruction, Address target) {
    side_.rank = rank_of_jump(instruction, target);
    if (waiting_.empty() || std::is_lt(compare(side_, *waiting_.back()))) return false;
    side_.next = target;
    yield();
    return true;
}

std::strong_ordering compare(const Side& a, const Side& b) {
    const std::size_t common = std::min(a.depth, b.depth);
    for (std::size_t i = 0; i < common; ++i) {
        if (a.frames[i].call != b.frames[i].call) return a.frames[i].call <=> b.frames[i].call;
    }
    const auto rank = [&](const Side& side) {
        return side.depth > common ? rank_within_call(side.frames[common].call) : side.rank;
    };
    return rank(a) <=> rank(b);
}

bool Group::meet() {
    // Among many sides that cannot merge, trying every pair would cost more than it could save.
    constexpr int kMostFailures = 8;
    side_.rank = rank_at(side_.next);
    if (std::is_gt(compare(side_, *waiting_.back()))) {
        yield();
        return true;
    }
    int failures = 0;
    for (std::size_t i = waiting_.size(); i-- > 0 && failures < kMostFailures;) {
        if (!std::is_eq(compare(side_, *waiting_[i]))) break;
        if (waiting_[i]->is_midway) continue;
        const bool has_merged = merge(*waiting_[i]);
        const bool is_hopeless = !side_.quantum.can_merge() || !waiting_[i]->quantum.can_merge();
        if (!has_merged && !is_hopeless) {
            ++failures;
            continue;
        }
        std::unique_ptr<Side> other = std::move(waiting_[i]);
        waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(i));
        has_merged ? recycle(std::move(other)) : set_aside_.push_back(std::move(other));
    }
    lanes_.is_alone = other_sides() == 0;
    return false;
}

bool have_equal_locals(Side& first, Side& second) {
    const auto are_equal = [](const std::shared_ptr<Local>& a, const std::shared_ptr<Local>& b) {
        return a == b || a->equals(*b);
    };
    for (Side* side : {&first, &second})
        std::erase_if(side->locals, [](const std::shared_ptr<Local>& local) { return local->is_initial(); });
    return std::ranges::is_permutation(first.locals, second.locals, are_equal);
}

bool Group::merge(Side& other) {
    const bool shares_state = side_.quantum.state == other.quantum.state;
    const bool is_timed = !shares_state && side_.quantum.can_merge() && other.quantum.can_merge();
    const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point();
    const bool can_merge = have_equal_locals(side_, other) && processor_.absorb(other.quantum, other.lanes);
    if (is_timed) pace_.count_merging(Clock::now() - start);
    pace_.count(Pace::Step::OnColumns);
    if (!can_merge) {
        ++divergences[side_.next].kept_apart;
        return false;
    }
    if (!shares_state) ++divergences[side_.next].merged;

    lanes_.active = lanes_.joined(lanes_.active, other.lanes);
    const Meeting& meeting =
        *std::ranges::lower_bound(executable().meetings, side_.next, {}, &Meeting::address);
    const Function& function = executable().functions[meeting.function];
    lanes::Cells& own = side_.registers;
    for (std::uint32_t i = 0; i < side_.top; ++i) {
        if (own.columns[i] == other.registers.columns[i] &&
            (own.columns[i] || own.words[i] == other.registers.words[i]))
            continue;
        if (i >= side_.base && !function.is_live(i - side_.base, meeting.point)) continue;
        Cell cell = own.take(i);
        lanes_.blend(cell, other.registers.take(i), other.lanes, lanes_.active);
        own.set(i, std::move(cell));
    }
    side_.next_record = std::max(side_.next_record, other.next_record);
    return true;
}

std::unique_ptr<Side> Group::copy_side(lanes::Mask lanes) {
    if (other_sides() * side_.top > lanes::Pool::kMostBytes / sizeof(Cell)) throw lanes::TooWide();
    pace_.count(Pace::Step::OnColumns);
    ++divergences[side_.next].parted;
    side_.parted_at = side_.next;
    lanes_.is_alone = false;

    if (spare_.empty()) spare_.push_back(std::make_unique<Side>());
    std::unique_ptr<Side> copy = std::move(spare_.back());
    spare_.pop_back();
    copy->lanes = std::move(lanes);
    copy->next = copy->parted_at = side_.next;
    copy->rank = rank_at(side_.next);
    copy->is_midway = false;
    copy->base = side_.base;
    copy->top = side_.top;
    copy->registers.words.assign(side_.registers.words.begin(), side_.registers.words.begin() + side_.top);
    copy->registers.columns.assign(side_.registers.columns.begin(),
                                   side_.registers.columns.begin() + side_.top);
    copy->frames.assign(side_.frames.data(), side_.frames.data() + side_.depth);
    copy->depth = side_.depth;
    copy->next_record = side_.next_record;
    copy->quantum = side_.quantum;
    copy->locals = side_.locals;
    return copy;
}

void Group::recycle(std::unique_ptr<Side> side) {
    constexpr std::size_t kMostSpare = 64;
    if (spare_.size() == kMostSpare) return;
    side->lanes = {};
    side->registers.columns.clear();
    side->quantum.state.reset();
    side->locals.clear();
    spare_.push_back(std::move(side));
}

void Group::wait(std::unique_ptr<Side> side) {
    const auto place = std::ranges::partition_point(
        waiting_, [&](const std::unique_ptr<Side>& other) { return std::is_gteq(compare(*other, *side)); });
    waiting_.insert(place, std::move(side));
}

std::unique_ptr<Side> Group::pause() {
    if (spare_.empty()) spare_.push_back(std::make_unique<Side>());
    std::unique_ptr<Side> paused = std::move(spare_.back());
    spare_.pop_back();
    std::swap(*paused, side_);
    paused->lanes = lanes_.active;
    return paused;
}

void Group::yield() {
    wait(pause());
    take_next();
}

/// A later shot may never end, and must not hide the results or the panic of an earlier one. So the sides
/// that would run before the first unfinished shot are put off, at the price of not merging with it.
void Group::run_first_shot() {
    const auto has_first = [first = lanes_.living.first()](const std::unique_ptr<Side>& side) {
        return side->lanes.contains(first);
    };
    if (std::ranges::any_of(postponed_, has_first)) resume_postponed();
    side_.rank = rank_at(side_.next);
    const auto oldest = static_cast<std::ptrdiff_t>(postponed_.size());
    postponed_.push_back(pause());
    // The sides that wait at the same place go on with it. Otherwise each would need a turn of its own.
    if (const auto first = std::ranges::find_if(waiting_, has_first); first != waiting_.end()) {
        const auto is_elsewhere = [&](const std::unique_ptr<Side>& side) {
            return std::is_neq(compare(*side, **first));
        };
        std::rotate(first, first + 1, std::find_if(first, waiting_.end(), is_elsewhere));
    }
    for (std::vector<std::unique_ptr<Side>>* queue : {&waiting_, &set_aside_}) {
        while (!queue->empty() && !has_first(queue->back())) {
            postponed_.push_back(std::move(queue->back()));
            queue->pop_back();
        }
        if (!queue->empty()) break;
    }
    // Those that were set aside keep their order, which holds the fewest states.
    std::reverse(postponed_.begin() + oldest, postponed_.end());
    take_next();
}

void Group::resume_postponed() {
    for (std::unique_ptr<Side>& side : std::exchange(postponed_, {}))
        !side->quantum.can_merge() ? set_aside_.push_back(std::move(side)) : wait(std::move(side));
}

bool Group::take_next() {
    if (waiting_.empty() && set_aside_.empty()) resume_postponed();
    // Once every side in a loop has come to its end, all those that repeat it start again together.
    if (!waiting_.empty() && waiting_.back()->rank != rank_at(waiting_.back()->next)) {
        std::vector<std::unique_ptr<Side>> repeating;
        do {
            repeating.push_back(std::move(waiting_.back()));
            waiting_.pop_back();
        } while (!waiting_.empty() && std::is_eq(compare(*waiting_.back(), *repeating[0])));
        for (std::unique_ptr<Side>& side : repeating) {
            side->rank = rank_at(side->next);
            wait(std::move(side));
        }
    }
    std::vector<std::unique_ptr<Side>>& queue = waiting_.empty() ? set_aside_ : waiting_;
    if (queue.empty()) return false;
    std::unique_ptr<Side> next = std::move(queue.back());
    queue.pop_back();
    std::swap(*next, side_);
    recycle(std::move(next));
    lanes_.active = std::move(side_.lanes);
    lanes_.is_alone = other_sides() == 0;
    pace_.count(Pace::Step::OnColumns);
    return true;
}

Word Group::part_by_value(const Cell& cell) {
    if (const std::optional<Word> value = lanes_.agreed(cell)) return *value;
    std::vector<lanes::Lanes::Class> classes = lanes_.classes(cell);
    for (lanes::Lanes::Class& other : std::span(classes).subspan(1)) {
        std::unique_ptr<Side> side = copy_side(std::move(other.mask));
        side->is_midway = true;
        wait(std::move(side));
    }
    lanes_.active = std::move(classes[0].mask);
    return classes[0].value;
}

void Group::set_aside(lanes::Mask leaving) {
    pace_.sample_if_overdue(lanes_);
    lanes_.active = lanes_.without(lanes_.active, leaving);
    set_aside_.push_back(copy_side(std::move(leaving)));
    set_aside_.back()->is_midway = true;
}

void Group::before_copy(std::size_t bytes) {
    const std::size_t total = bytes * (other_sides() + 1);
    if (total > lanes::Pool::kMostBytes && total > memory_limit() / 2 / groups_) throw lanes::TooWide();
    ++divergences[side_.parted_at].split;
}

}  // namespace hugrun::vm
