#include "runtime/vm/group_runner.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/base/stopped.hpp"
#include "runtime/bytecode/panic.hpp"
#include "runtime/quantum/fallback.hpp"

namespace hugrun::vm {
namespace {

using enum Outcome::Kind;

Shot panicked(std::uint64_t code, std::string message) {
    return {.ending = Ending::Panicked, .code = code, .message = std::move(message)};
}

/// Gives a shot the side's stack. Of a very deep one, only the two ends are kept.
void add_stack(const Executable& executable, const Side& side, Shot& shot) {
    constexpr std::size_t kKeptAtEachEnd = 32;
    for (std::size_t level = 0; level <= side.depth; ++level) {
        if (level >= kKeptAtEachEnd && level + kKeptAtEachEnd <= side.depth) {
            ++shot.calls_left_out;
        } else {
            append_place(executable, level == 0 ? side.next : side.frames[side.depth - level].call,
                         shot.stack);
        }
    }
}

quantum::Fallback& fallback_of(quantum::Processor& processor) {
    return processor.context().kept<quantum::Fallback>();
}

bool has_gates(const Executable& executable) {
    return std::ranges::find(executable.code, Opcode::Gate, &Instruction::opcode) != executable.code.end();
}

}  // namespace

GroupRunner::GroupRunner(const Environment& environment, lanes::Pool& pool)
    : interpreter_(environment, pool),
      may_start_again_(fallback_of(processor()).is_possible() && environment.executable.has_side_effects &&
                       !environment.executable.lends_handles && has_gates(environment.executable)) {
    if (quantum::Fallback& fallback = fallback_of(processor()); fallback.is_possible())
        fallback.trial.can_start_again = [this] { return can_start_again(); };
}

bool GroupRunner::can_start_again() {
    const Group& group = interpreter_.group();
    return !group.lanes.are_copies() && (!executable().has_side_effects || group.calls.is_recording());
}

Outcome GroupRunner::run(const Task& task, Results& results) {
    Group& group = interpreter_.group();
    Observer* const observer = interpreter_.observer();
    Outcome outcome{};
    std::optional<Shot> panic;
    try {
        outcome.kind = run_where_it_fits(task, results);
    } catch (const Stopped&) {
        outcome.kind = Interrupted;
    } catch (const lanes::TooWide& too_wide) {
        outcome = {.kind = TooWide, .most_lanes = too_wide.most_lanes};
    } catch (bytecode::Panic& thrown) {
        panic = panicked(thrown.code, std::move(thrown.message));
    } catch (const Error& error) {
        if (observer != nullptr) observer->fail_group(error.code());
        const bool is_from_device = error.code() == Code::DeviceFailure;
        panic = panicked(is_from_device ? bytecode::kGpuPanic : bytecode::kRuntimePanic, error.what());
    } catch (const std::bad_alloc&) {
        if (observer != nullptr) observer->fail_group(Code::OutOfMemory);
        outcome.kind = TooWide;
        if (task.size == 1) panic = panicked(bytecode::kRuntimePanic, "out of memory");
    }
    if (outcome.kind == Interrupted) outcome.lane = group.lanes.living.first();
    if (outcome.kind == Interrupted && task.size > 1 && group.calls.failed_lane) outcome.kind = StoppedInCall;
    outcome.is_work_shared = task.size > 1 && interpreter_.pace().is_work_shared();
    group.end_resources(panic ? task.size == 1 : outcome.kind == Finished);
    if (panic) {
        outcome = report_panic(task, results, std::move(*panic));
    } else if (outcome.kind == Finished && observer != nullptr) {
        observer->finish_group();
    }
    interpreter_.scheduler().clear();
    return outcome;
}

Outcome::Kind GroupRunner::run_where_it_fits(Task task, Results& results) {
    Group& group = interpreter_.group();
    quantum::Fallback& fallback = fallback_of(processor());
    task.records_calls = may_start_again_ || (task.records_calls && task.size > 1);
    for (fallback.start_group(task.size);;) {
        try {
            fallback.start_attempt(task.size);
            interpreter_.start(task, results);
            const Outcome::Kind kind = run_to_end();
            fallback.has_used_mps |= kind == Finished && fallback.starts_as_mps();
            // If the lanes share too little during a trial, the fault is the simulator's and not the width's.
            if (kind != TooSlow || !task.time_limit.is_self_judged || !fallback.trial.is_on() ||
                !can_start_again())
                return kind;
            fallback.trial.end();
        } catch (const quantum::mps::Trial::Begins&) {
            // The next attempt starts as a matrix product state.
        } catch (const quantum::mps::Trial::Ends&) {
            fallback.trial.end();
        } catch (const quantum::NoRoom& refusal) {
            // The shots of a wide group are run again, and the one that does not fit then says why.
            if (!fallback.try_again(refusal, can_start_again()))
                throw Error(refusal.code(), task.size > 1 ? refusal.what() : explain_refusal(task));
        }
        group.end_resources(false);
        interpreter_.scheduler().clear();
    }
}

std::string GroupRunner::explain_refusal(const Task& task) {
    // The shot runs once more with no simulator. Its outcomes are made up, so it must have no effects, and it
    // may fail or never end.
    SimulationOptions simulation = interpreter_.group().environment.simulation;
    simulation.simulator = Simulator::StateVector;
    simulation.trace = nullptr;
    simulation.output_state = nullptr;
    simulation.replay.reset();
    const Environment& real = interpreter_.group().environment;
    const Environment environment{real.executable,
                                  simulation,
                                  real.seed,
                                  real.arguments,
                                  std::vector(real.is_kept.size(), false),
                                  real.interrupt,
                                  {},
                                  real.shot_arguments,
                                  real.expectations};
    lanes::Pool pool;
    Results results(executable());
    Interpreter counter(environment, pool);
    std::optional<std::size_t>& count = fallback_of(counter.processor()).counted_qubits;
    count = fallback_of(processor()).qubits_seen();
    Interpreter::Status status = Interpreter::Status::Paused;
    if (!executable().has_side_effects) {
        try {
            counter.start({task.first_shot, 1}, results);
            for (const double end = thread_seconds() + 1;
                 status == Interpreter::Status::Paused && thread_seconds() < end;)
                status = counter.run();
        } catch (...) {
            // What has been counted is still a lower bound.
        }
        counter.group().end_resources(true);
    }
    return fallback_of(processor()).explain(*count) +
           (status == Interpreter::Status::Finished ? "" : " (more qubits may follow)") +
           (processor().faults().model().coherent_half_turns == 0
                ? ""
                : "; the noise model's dephasing is not Clifford, unless coherent_dephasing is false");
}

Outcome::Kind GroupRunner::run_to_end() {
    for (;;) {
        const Interpreter::Status status = interpreter_.run();
        if (status == Interpreter::Status::Finished) return Finished;
        if (status == Interpreter::Status::Interrupted) return Interrupted;
        if (!check_progress()) return TooSlow;
    }
}

bool GroupRunner::check_progress() {
    Group& group = interpreter_.group();
    if (group.lanes.size() == 1) {
        if (group.calls.bytes() > lanes::Pool::kMostBytes / 4) group.calls.stop_recording();
        if (report_finished) report_finished(0);
        return true;
    }
    Pace& pace = interpreter_.pace();
    pace.take_sample(group.lanes);
    if (pace.is_too_slow(group.lanes, has_large_state())) return false;
    // A group that does little but record calls gains nothing from a width at which they leave the cache.
    constexpr double kLeastLogLimit = 8 << 20;
    constexpr double kLogBytesPerSecond = 200e6;
    const double log_limit =
        std::clamp<double>(pace.seconds() * kLogBytesPerSecond, kLeastLogLimit, lanes::Pool::kMostBytes);
    if (group.charged_bytes > lanes::Pool::kMostBytes || static_cast<double>(group.calls.bytes()) > log_limit)
        throw lanes::TooWide();
    if (report_finished) report_finished(pace.is_report_due() ? group.lanes.living.first() : 0);
    if (pace.is_first_shot_starved()) interpreter_.scheduler().run_first_shot();
    return true;
}

/// A panic ends the run, so a wide group need not know which of its shots it is for: narrower groups find
/// out.
Outcome GroupRunner::report_panic(const Task& task, Results& results, Shot panic) {
    Group& group = interpreter_.group();
    if (task.size > 1) {
        if (!group.environment.interrupt) {
            const lanes::Lane suspect = group.current_lane.value_or(group.lanes.active.first());
            return {Panicked, group.calls.failed_lane.value_or(suspect)};
        }
        panic.message += fmt::format(" (in one of the shots {} to {}, which ran together)", task.first_shot,
                                     task.first_shot + task.size - 1);
        group.lanes.start(task.first_shot, 1);
        results.start(group.lanes);
    }
    add_stack(executable(), interpreter_.side(), panic);
    results.endings = {std::move(panic)};
    results.end(group.lanes, {0});
    return {task.size > 1 ? StoppedInCall : Finished};
}

}  // namespace hugrun::vm
