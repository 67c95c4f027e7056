#include "runtime/vm/scheduler.hpp"

#include <algorithm>

#include "runtime/base/memory.hpp"

namespace hugrun::vm {
namespace {

/// Returns whether this code ends the shot at once. Such a side goes first, so that it does not hold on to a
/// state.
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

void Scheduler::start(bool is_wide) {
    drop_other_sides();
    const bytecode::Function& entry = executable_.functions[0];
    side.next = entry.entry;
    side.is_midway = false;
    side.base = 0;
    side.top = entry.frame_size;
    side.registers.columns.clear();
    side.registers.resize(entry.frame_size, is_wide);
    side.depth = 0;
    side.next_record = 0;
    side.locals.clear();
}

void Scheduler::clear() {
    side.quantum.state.reset();
    before_isolation_.reset();
    drop_other_sides();
}

void Scheduler::drop_other_sides() {
    waiting_.clear();
    set_aside_.clear();
    postponed_.clear();
}

void Scheduler::branch(std::span<Successor> successors) {
    const auto rank_of = [&](const Successor& each) {
        return rank_after_jump(executable_, side.next, each.target);
    };
    const auto urgency = [&](const Successor& each) {
        return ends_soon(&executable_.code[each.target]) ? 0 : rank_of(each);
    };
    Successor& first =
        successors.size() == 1 ? successors[0] : *std::ranges::min_element(successors, {}, urgency);
    for (Successor& each : successors) {
        if (&each == &first) continue;
        std::unique_ptr<Side> other = copy_side(std::move(each.lanes));
        other->rank = rank_of(each);
        other->next = each.target;
        add_waiting(std::move(other));
    }
    lanes_.active = std::move(first.lanes);
    if (first.target > side.next || !wait_to_repeat_loop(first.target)) side.next = first.target;
}

bool Scheduler::wait_to_repeat_loop(Address target) {
    side.rank = rank_after_jump(executable_, side.next, target);
    if (waiting_.empty() || std::is_lt(compare(side, *waiting_.back()))) return false;
    side.next = target;
    yield();
    return true;
}

bool Scheduler::arrive_at_merge_point() {
    // Among many sides that cannot merge, trying every pair would cost more than it could save.
    constexpr int kMostFailures = 8;
    side.rank = rank_at(side.next);
    if (std::is_gt(compare(side, *waiting_.back()))) {
        yield();
        return true;
    }
    int failures = 0;
    for (std::size_t i = waiting_.size(); i-- > 0 && failures < kMostFailures;) {
        if (!std::is_eq(compare(side, *waiting_[i]))) break;
        if (waiting_[i]->is_midway) continue;
        const bool has_merged = merge(*waiting_[i]);
        const bool is_hopeless = !side.quantum.can_merge() || !waiting_[i]->quantum.can_merge();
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

bool Scheduler::merge(Side& other) {
    const bool shares_state = side.quantum.state == other.quantum.state;
    const bool is_timed = !shares_state && side.quantum.can_merge() && other.quantum.can_merge();
    const Clock::time_point start = is_timed ? Clock::now() : Clock::time_point();
    const bool can_merge = side.locals.matches(other.locals) && processor_.absorb(other.quantum, other.lanes);
    if (is_timed) pace_.count_group_overhead(Clock::now() - start);
    pace_.count(Pace::Step::OnColumns);
    if (!can_merge) {
        ++divergences[side.next].kept_apart;
        return false;
    }
    if (!shares_state) ++divergences[side.next].merged;

    lanes_.active = lanes_.joined(lanes_.active, other.lanes);
    const LiveRegisters live(executable_, side);
    lanes::Cells& own = side.registers;
    for (std::uint32_t i = 0; i < side.top; ++i) {
        if (own.columns[i] == other.registers.columns[i] &&
            (own.columns[i] || own.words[i] == other.registers.words[i]))
            continue;
        if (!live.contains(i)) continue;
        Cell cell = own.take(i);
        lanes_.blend(cell, other.registers.take(i), other.lanes, lanes_.active);
        own.set(i, std::move(cell));
    }
    side.next_record = std::max(side.next_record, other.next_record);
    return true;
}

std::unique_ptr<Side> Scheduler::new_side() {
    if (spare_.empty()) return std::make_unique<Side>();
    std::unique_ptr<Side> reused = std::move(spare_.back());
    spare_.pop_back();
    return reused;
}

std::unique_ptr<Side> Scheduler::copy_side(lanes::Mask lanes) {
    if (other_sides() * side.top > lanes::Pool::kMostBytes / sizeof(Cell)) throw lanes::TooWide();
    pace_.count(Pace::Step::OnColumns);
    ++divergences[side.next].parted;
    side.split_at = side.next;
    lanes_.is_alone = false;

    std::unique_ptr<Side> copy = new_side();
    copy->lanes = std::move(lanes);
    copy->next = copy->split_at = side.next;
    copy->rank = rank_at(side.next);
    copy->is_midway = false;
    copy->base = side.base;
    copy->top = side.top;
    copy->registers.words.assign(side.registers.words.begin(), side.registers.words.begin() + side.top);
    copy->registers.columns.assign(side.registers.columns.begin(), side.registers.columns.begin() + side.top);
    copy->frames.assign(side.frames.data(), side.frames.data() + side.depth);
    copy->depth = side.depth;
    copy->next_record = side.next_record;
    copy->quantum = side.quantum;
    copy->locals = side.locals;
    return copy;
}

void Scheduler::recycle(std::unique_ptr<Side> unused) {
    constexpr std::size_t kMostSpare = 64;
    if (spare_.size() == kMostSpare) return;
    unused->lanes = {};
    unused->registers.columns.clear();
    unused->quantum.state.reset();
    unused->locals.clear();
    spare_.push_back(std::move(unused));
}

void Scheduler::add_waiting(std::unique_ptr<Side> added) {
    const auto place = std::ranges::partition_point(
        waiting_, [&](const std::unique_ptr<Side>& other) { return std::is_gteq(compare(*other, *added)); });
    waiting_.insert(place, std::move(added));
}

std::unique_ptr<Side> Scheduler::pause() {
    std::unique_ptr<Side> paused = new_side();
    std::swap(*paused, side);
    paused->lanes = lanes_.active;
    return paused;
}

void Scheduler::yield() {
    add_waiting(pause());
    run_next();
}

void Scheduler::finish_side() {
    lanes_.living = lanes_.without(lanes_.living, lanes_.active);
    run_next();
}

void Scheduler::run_first_shot() {
    const auto has_first = [first = lanes_.living.first()](const std::unique_ptr<Side>& other) {
        return other->lanes.contains(first);
    };
    if (std::ranges::any_of(postponed_, has_first)) resume_postponed();
    side.rank = rank_at(side.next);
    const auto oldest = static_cast<std::ptrdiff_t>(postponed_.size());
    postponed_.push_back(pause());
    // The sides that wait at the same place go on with it. Otherwise each would need a turn of its own.
    if (const auto first = std::ranges::find_if(waiting_, has_first); first != waiting_.end()) {
        const auto is_elsewhere = [&](const std::unique_ptr<Side>& other) {
            return std::is_neq(compare(*other, **first));
        };
        std::rotate(first, first + 1, std::find_if(first, waiting_.end(), is_elsewhere));
    }
    for (Queue* queue : {&waiting_, &set_aside_}) {
        while (!queue->empty() && !has_first(queue->back())) {
            postponed_.push_back(std::move(queue->back()));
            queue->pop_back();
        }
        if (!queue->empty()) break;
    }
    // Those that were set aside keep their order, which holds the fewest states.
    std::reverse(postponed_.begin() + oldest, postponed_.end());
    run_next();
}

void Scheduler::resume_postponed() {
    for (std::unique_ptr<Side>& other : std::exchange(postponed_, {}))
        !other->quantum.can_merge() ? set_aside_.push_back(std::move(other)) : add_waiting(std::move(other));
}

void Scheduler::run_next() {
    if (waiting_.empty() && set_aside_.empty()) resume_postponed();
    // Once every side in a loop has come to its end, all those that repeat it start again together.
    if (!waiting_.empty() && waiting_.back()->rank != rank_at(waiting_.back()->next)) {
        Queue repeating;
        do {
            repeating.push_back(std::move(waiting_.back()));
            waiting_.pop_back();
        } while (!waiting_.empty() && std::is_eq(compare(*waiting_.back(), *repeating[0])));
        for (std::unique_ptr<Side>& other : repeating) {
            other->rank = rank_at(other->next);
            add_waiting(std::move(other));
        }
    }
    Queue& queue = waiting_.empty() ? set_aside_ : waiting_;
    if (queue.empty()) return;
    std::unique_ptr<Side> next = std::move(queue.back());
    queue.pop_back();
    std::swap(*next, side);
    recycle(std::move(next));
    lanes_.active = std::move(side.lanes);
    lanes_.is_alone = other_sides() == 0;
    pace_.count(Pace::Step::OnColumns);
}

Word Scheduler::split_by_value(const Cell& cell) {
    if (const std::optional<Word> value = lanes_.agreed(cell)) return *value;
    std::vector<lanes::Lanes::Class> classes = lanes_.classes(cell);
    for (lanes::Lanes::Class& each : std::span(classes).subspan(1)) {
        std::unique_ptr<Side> other = copy_side(std::move(each.mask));
        other->is_midway = true;
        add_waiting(std::move(other));
    }
    lanes_.active = std::move(classes[0].mask);
    return classes[0].value;
}

void Scheduler::isolate(lanes::Lane lane) {
    if (!before_isolation_) before_isolation_ = side.quantum;
    drop_other_sides();
    side.quantum = *before_isolation_;
    lanes_.active = lanes_.only(lane);
    lanes_.is_alone = false;
}

void Scheduler::mark_registers(Store& store) const {
    store.mark(side.registers);
    for (const Queue* queue : {&waiting_, &set_aside_, &postponed_}) {
        for (const std::unique_ptr<Side>& other : *queue) store.mark(other->registers);
    }
}

void Scheduler::set_aside(lanes::Mask leaving) {
    pace_.sample_if_overdue(lanes_);
    lanes_.active = lanes_.without(lanes_.active, leaving);
    set_aside_.push_back(copy_side(std::move(leaving)));
    set_aside_.back()->is_midway = true;
}

void Scheduler::before_copy(std::size_t bytes) {
    const std::size_t total = bytes * (other_sides() + 1);
    if (total > lanes::Pool::kMostBytes && total > memory_limit() / 2 / processor_.context().groups)
        throw lanes::TooWide();
    ++divergences[side.split_at].split;
}

}  // namespace hugrun::vm
