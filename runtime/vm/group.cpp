// How a group starts and how its shots end.

#include "runtime/vm/group.hpp"

#include "extension/fail.hpp"
#include "runtime/base/stopped.hpp"
#include "runtime/bytecode/panic.hpp"

namespace hugrun::vm {
namespace {

struct OutOfPatience {};

Shot panicked(std::uint64_t code, std::string message) {
    return {.ending = Ending::Panicked, .code = code, .message = std::move(message)};
}

/// Returns how many values a list holds, with those of the lists within it.
std::size_t count_values(const Datum::List& values) {
    std::size_t count = values.size();
    for (const Datum& value : values) {
        if (const auto* const inner = std::get_if<Datum::List>(&value.value)) count += count_values(*inner);
    }
    return count;
}

}  // namespace

Group::Group(const Environment& environment, lanes::Pool& pool)
    : environment_(environment),
      lanes_(pool),
      calls_(lanes_),
      heap_(environment.executable.array_sizes, lanes_),
      store_(lanes_),
      processor_(environment.simulation, environment.seed, lanes_, side_.quantum, *this) {
    processor_.context().stop = &environment.interrupt;
    for (const auto& make : executable().resources) resources_.push_back(make(environment.interrupt));
    for (const auto& resources : resources_) resources->use_log(calls_);
}

void Group::start(const Task& task, Results& results) {
    task_ = task;
    pace_.start(task.patience, task.size);
    waiting_.clear();
    set_aside_.clear();
    postponed_.clear();
    heap_.clear();
    store_.clear();
    cells_.clear();
    strings_.resize(pending_strings_);
    shared_.clear();
    charged_ = 0;
    lane_.reset();

    const Function& entry = executable().functions[0];
    side_.next = entry.entry;
    side_.is_midway = false;
    side_.base = 0;
    side_.top = entry.frame_size;
    side_.registers.columns.clear();
    side_.registers.resize(entry.frame_size, task.size > 1);
    side_.depth = 0;
    side_.next_record = 0;
    side_.locals.clear();

    lanes_.start(task.first_shot, task.size, task.are_copies);
    calls_.start(task.records_calls);
    processor_.start();
    results_ = &results;
    results.start(lanes_);
    results.journal = {task.first_shot, environment_.logged_shots};
    for (const auto& resources : resources_) resources->start_shot(results.journal);
}

Outcome Group::run(const Task& task, Results& results) {
    using enum Outcome::Kind;
    Outcome outcome{};
    std::optional<Shot> panic;
    try {
        start(task, results);
        outcome.kind = (task.size > 1 ? interpret<true>() : interpret<false>()) ? Finished : Interrupted;
    } catch (const Stopped&) {
        outcome.kind = Interrupted;
    } catch (const OutOfPatience&) {
        outcome.kind = TooSlow;
    } catch (const lanes::TooWide& too_wide) {
        outcome = {.kind = TooWide, .most_lanes = too_wide.most_lanes};
    } catch (Panic& thrown) {
        panic = panicked(thrown.code, std::move(thrown.message));
    } catch (const Error& error) {
        panic = panicked(error.code() == Code::DeviceFailure ? kGpuPanic : kRuntimePanic, error.what());
    } catch (const std::bad_alloc&) {
        outcome.kind = TooWide;
        if (task.size == 1) panic = panicked(kRuntimePanic, "out of memory");
    }
    if (outcome.kind == Interrupted) outcome.lane = lanes_.living.first();
    if (outcome.kind == Interrupted && task.size > 1 && calls_.failed_lane) outcome.kind = StoppedInCall;
    outcome.is_work_shared = task.size > 1 && pace_.is_work_shared();
    end_resources(panic ? task.size == 1 : outcome.kind == Finished);
    if (panic) outcome = fail(std::move(*panic));
    side_.quantum.state.reset();
    before_isolation_.reset();
    waiting_.clear();
    set_aside_.clear();
    postponed_.clear();
    return outcome;
}

void Group::end_resources(bool has_finished) {
    calls_.end(has_finished);
    if (!calls_.has_pending()) {
        pending_strings_ = 0;
        for (const auto& resources : resources_) resources->end_shot();
        return;
    }
    if (!has_finished) pending_strings_ = strings_.size();
    for (const auto& resources : resources_) resources->end_with_pending_shots(has_finished);
}

/// A panic ends the run, so a wide group need not know which of its shots it is for: narrower ones find out.
Outcome Group::fail(Shot panic) {
    using enum Outcome::Kind;
    if (task_.size > 1) {
        if (!environment_.interrupt)
            return {Panicked, calls_.failed_lane.value_or(lane_.value_or(lanes_.active.first()))};
        panic.message += fmt::format(" (in one of the shots {} to {}, which ran together)", task_.first_shot,
                                     task_.first_shot + task_.size - 1);
        lanes_.start(task_.first_shot, 1);
        results_->start(lanes_);
    }
    trace(panic);
    results_->endings = {std::move(panic)};
    results_->end(lanes_, {0});
    return {task_.size > 1 ? StoppedInCall : Finished};
}

void Group::end(const Instruction& instruction) {
    std::vector<Shot>& endings = results_->endings;
    const auto number = [&](Shot ending) -> Word {
        const std::span recent = std::span(endings).last(std::min<std::size_t>(endings.size(), 8));
        if (const auto same = std::ranges::find(recent, ending); same != recent.end())
            return &*same - endings.data();
        // Returned values are not packed, and take far more memory than outputs do.
        constexpr std::size_t kMostValues = (std::size_t{16} << 20) / sizeof(Datum);
        constexpr std::size_t kLeastLanes = 1024;
        if (endings.size() >= kLeastLanes && endings.size() * count_values(ending.returned) > kMostValues)
            throw lanes::TooWide{static_cast<std::uint32_t>(endings.size())};
        endings.push_back(std::move(ending));
        return endings.size() - 1;
    };
    const std::span operands = listed(instruction);
    const auto returned = [&](lanes::Lane lane) {
        lane_ = lane;
        words_.clear();
        for (const Register where : operands) words_.push_back(read_register(where).at(lane));
        return number(
            {.returned = std::get<Datum::List>(executable().decode_return(*this, words_.data()).value)});
    };

    Cell which;
    if (instruction.opcode == Opcode::Panic) {
        const lanes::Lane lane = lanes_.active.first();
        throw Panic{read_register(operands[0]).at(lane) + kPanicBase,
                    string(read_register(operands[1]).at(lane))};
    }
    processor_.finish_shot();
    if (instruction.opcode == Opcode::Exit) {
        const Word signal = uniform(read_register(operands[0]));
        const Word message = uniform(read_register(operands[1]));
        which = {number({.ending = Ending::Exited, .code = signal, .message = string(message)})};
    } else if (operands.empty() || task_.size == 1) {
        which = {returned(lanes_.active.first())};
    } else {
        which = lanes_.for_each_lane(returned);
    }
    lane_.reset();
    results_->end(lanes_, which);
}

void append_place(const Executable& executable, Address address, std::vector<StackFrame>& stack) {
    for (std::uint32_t at = executable.origins[address]; at != 0; at = executable.places[at].caller) {
        const Place& place = executable.places[at];
        stack.push_back({executable.function_names[place.function], {place.node}, place.source});
    }
}

std::vector<Address> Group::call_stack() const {
    std::vector<Address> addresses = {side_.next};
    for (std::size_t level = side_.depth; level-- > 0;) addresses.push_back(side_.frames[level].call);
    return addresses;
}

void Group::trace(Shot& shot) const {
    constexpr std::size_t kKeptAtEachEnd = 32;
    const std::size_t depth = side_.depth;
    for (std::size_t level = 0; level <= depth; ++level) {
        if (level >= kKeptAtEachEnd && level + kKeptAtEachEnd <= depth) {
            ++shot.calls_left_out;
        } else {
            append_place(executable(), level == 0 ? side_.next : side_.frames[depth - level].call,
                         shot.stack);
        }
    }
}

/// Another side may be running afterwards.
void Group::check_pace() {
    pace_.take_sample(lanes_);
    if (pace_.is_too_slow(lanes_, has_large_state())) throw OutOfPatience();
    // A group that does little but record calls gains nothing from a width at which they leave the cache.
    constexpr double kLeastLogLimit = 8 << 20;
    constexpr double kLogBytesPerSecond = 200e6;
    const double log_limit =
        std::clamp<double>(pace_.seconds() * kLogBytesPerSecond, kLeastLogLimit, lanes::Pool::kMostBytes);
    if (charged_ > lanes::Pool::kMostBytes || static_cast<double>(calls_.bytes()) > log_limit)
        throw lanes::TooWide();
    if (report_finished) report_finished(pace_.is_report_due() ? lanes_.living.first() : 0);
    if (pace_.is_first_shot_starved()) run_first_shot();
}

void Group::collect_garbage() {
    store_.mark(side_.registers);
    store_.mark(heap_.cells());
    for (const auto* sides : {&waiting_, &set_aside_, &postponed_}) {
        for (const std::unique_ptr<Side>& side : *sides) store_.mark(side->registers);
    }
    store_.sweep();
}

void Group::isolate(lanes::Lane lane) {
    if (!before_isolation_) before_isolation_ = side_.quantum;
    waiting_.clear();
    set_aside_.clear();
    postponed_.clear();
    side_.quantum = *before_isolation_;
    lanes_.active = lanes_.only(lane);
    lanes_.is_alone = false;
}

std::vector<Word> Group::read(Word address, std::size_t count) {
    std::vector<Word> words(count);
    for (Word& word : words) word = read(address++);
    return words;
}

void Group::charge(std::size_t bytes) {
    // `check_pace` narrows a wide group long before this, when it is not in the middle of a plugin's call.
    if ((charged_ += bytes) <= std::size_t{1} << 31) return;
    if (task_.size > 1) throw lanes::TooWide();
    throw Panic{kRuntimePanic, "the shot's strings need more than 2 GiB"};
}

const std::string& Group::string(Word number) const {
    const std::vector<std::string>& fixed = executable().strings;
    return number < fixed.size() ? fixed[number] : strings_[number - fixed.size()];
}

Word Group::add_string(std::string text) {
    charge(32 + text.size());
    strings_.push_back(std::move(text));
    return executable().strings.size() + strings_.size() - 1;
}

void Group::grow_stack(std::size_t registers) {
    constexpr std::size_t kMostRegisters = std::size_t{1} << 28;
    const std::size_t depth = side_.depth;
    if (depth == kDeepestCall || registers > kMostRegisters)
        throw Panic{kRuntimePanic, fmt::format("stack overflow: calls are nested {} deep", depth)};
    if (registers > side_.registers.words.size())
        side_.registers.resize(std::min(2 * registers, kMostRegisters), task_.size > 1);
    if (depth == side_.frames.size()) side_.frames.resize(std::min(2 * depth + 16, kDeepestCall));
}

}  // namespace hugrun::vm
