#include "runtime/vm/runner.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <random>
#include <thread>

#include "extension/fail.hpp"
#include "runtime/base/threads.hpp"
#include "runtime/bytecode/argument_rows.hpp"
#include "runtime/bytecode/panic.hpp"
#include "runtime/quantum/fallback.hpp"
#include "runtime/states/kinds.hpp"
#include "runtime/states/mps/fidelity.hpp"
#include "runtime/states/near_clifford/long_runs.hpp"
#include "runtime/vm/expectations.hpp"
#include "runtime/vm/shot_arguments.hpp"
#include "runtime/vm/sizer.hpp"

namespace hugrun::vm {
namespace {

using Deliver = std::function<void(const Batch&)>;

std::uint64_t fresh_seed() {
    std::random_device entropy;
    return std::uint64_t{entropy()} << 32 | entropy();
}

std::uint32_t widest_group(const Executable& executable, const RunOptions& options, unsigned threads) {
    const SimulationOptions& simulation = options.simulation;
    if (simulation.trace || simulation.output_state || simulation.output_stabilizers || simulation.replay ||
        simulation.error_model)
        return 1;
    if (options.group_size != 0) return std::min(options.group_size, executable.most_lanes);
    // Shots whose calls have been recorded stay on their thread, so no group may take the other threads'
    // share.
    const std::uint64_t share =
        executable.has_side_effects ? (options.shots - 1) / threads + 1 : options.shots;
    return static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(share, 1, std::min(lanes::Lanes::kMost, executable.most_lanes)));
}

/// Lets a run that has been stopped go on for a second more, or until this is destroyed.
class GracePeriod {
  public:
    explicit GracePeriod(std::atomic<bool>& stop) {
        stop = false;
        timer_ = std::jthread([&stop](const std::stop_token& token) {
            std::mutex mutex;
            std::unique_lock lock(mutex);
            std::condition_variable_any().wait_for(lock, token, std::chrono::seconds(1),
                                                   [] { return false; });
            stop = true;
        });
    }

  private:
    std::jthread timer_;
};

/// What one thread works with.
struct Worker {
    Worker(const Environment& environment, Sizer sizer)
        : sizer(std::move(sizer)), runner(environment, pool) {}

    /// Returns the results that the next group is to fill.
    Results& next_results() {
        if (ready == results.size()) results.push_back(std::make_unique<Results>(runner.executable()));
        return *results[ready];
    }

    lanes::Pool pool;
    /// Parts of results are copied here, since a group may have filled the other pool.
    lanes::Pool parts_pool;
    Sizer sizer;
    GroupRunner runner;
    std::shared_ptr<Observer> observer;
    /// The first `ready` are finished and wait for their turn.
    std::vector<std::unique_ptr<Results>> results;
    std::size_t ready = 0;
    std::uint32_t largest_group = 0;
    /// The first shots of a group that ran for long were delivered early, up to this one of the run.
    std::uint64_t delivered_early = 0;
    Clock::time_point handed_over;

    /// Results are delivered every few milliseconds, and not after each short group.
    bool is_hand_over_due(Clock::time_point now) const {
        return now - handed_over > std::chrono::milliseconds(4);
    }
};

/// Hands out ranges of shots, and lets their results out in order.
class Dispatcher {
  public:
    Dispatcher(const Executable& executable, const RunOptions& options, const Deliver& deliver,
               unsigned threads, const Expectations* expectations)
        : options_(options),
          deliver_(deliver),
          threads_(threads),
          shot_arguments_(executable.parameters, options),
          environment_{executable,
                       options.simulation,
                       options.seed ? *options.seed : fresh_seed(),
                       parse_argument_rows(executable.parameters, options),
                       options.tags.empty() ? std::vector(executable.outputs.size(), true)
                                            : sites_tagged(executable, options.tags),
                       interrupted_,
                       options.logged_shots,
                       options.shot_arguments.empty() ? nullptr : &shot_arguments_,
                       expectations} {
        std::ranges::sort(environment_.logged_shots);
    }

    RunSummary run() {
        // The first shots run alone. That shows how large the state gets, and a short run starts no threads.
        Sizer sizer(widest_group(environment_.executable, options_, threads_), options_.group_size != 0);
        if (environment_.shot_arguments != nullptr)
            sizer.start_narrow(shot_arguments_.mean_repeats(environment_.arguments));
        const Clock::time_point start = Clock::now();
        work(sizer, 1, [&](Worker& worker) {
            if (threads_ == 1 || worker.runner.has_large_state() ||
                Clock::now() - start < std::chrono::microseconds(500))
                return true;
            sizer = worker.sizer;
            return false;
        });
        if (const auto workers = static_cast<unsigned>(std::min<std::uint64_t>(threads_, shots_left()));
            workers > 0) {
#pragma omp parallel num_threads(workers)
            work(sizer, workers, [](Worker&) { return true; });
        }
        if (failure_) std::rethrow_exception(failure_);
        for (auto& [address, divergence] : divergences_) {
            // A merge point may be an instruction that no node gave rise to.
            Address at = address;
            while (environment_.executable.origins[at] == 0 && at + 1 < environment_.executable.code.size())
                ++at;
            append_place(environment_.executable, at, divergence.place);
            summary_.divergences.push_back(std::move(divergence));
        }
        return std::move(summary_);
    }

  private:
    std::uint64_t shots_left() const { return interrupted_ ? 0 : options_.shots - claimed_; }

    /// Runs ranges until none is left, or until `go_on` says no after one.
    template <class GoOn>
    void work(const Sizer& sizer, unsigned workers, GoOn go_on) noexcept {
        guarded([&] {
            Worker worker(environment_, sizer);
            worker.runner.share_machine(workers, workers == 1 ? threads_ : 1);
            worker.runner.processor().context().kept<quantum::near_clifford::RunLength>().shots =
                options_.shots;
            if (options_.make_observer) {
                worker.observer = options_.make_observer(worker.runner.interpreter());
                worker.runner.interpreter().set_observer(*worker.observer);
            }
            worker.sizer.restart_clock();
            // Within a group, an exception would be taken for a shot's panic.
            worker.runner.report_finished = [&](lanes::Lane finished) {
                if (finished > 0 || (worker.ready > 0 && worker.is_hand_over_due(Clock::now())))
                    guarded([&] { deliver_early(worker, finished); });
            };
            while (run_range(worker, workers) && go_on(worker)) {
            }
            summarise(worker);
        });
    }

    /// An exception from `step` ends the run, which rethrows it.
    template <class Step>
    void guarded(const Step& step) noexcept {
        try {
            step();
        } catch (...) {
            const std::lock_guard lock(mutex_);
            if (!failure_) failure_ = std::current_exception();
            interrupted_ = closed_ = true;
            turn_.notify_all();
        }
    }

    bool run_range(Worker& worker, unsigned workers) {
        std::unique_lock lock(mutex_);
        std::uint64_t next = claimed_;
        const std::uint64_t left = shots_left();
        const std::uint64_t wanted = worker.sizer.shots_to_claim();
        const std::uint64_t aligned =
            wanted - (wanted >= 128 && wanted < left ? (options_.shot_offset + next) % wanted : 0);
        std::uint64_t end = claimed_ += std::min(aligned, left - left / workers * (workers - 1));
        lock.unlock();
        if (next == end) return false;

        const modules::CallLog& calls = worker.runner.interpreter().group().calls;
        Clock::time_point now = Clock::now();
        worker.handed_over = now;
        bool goes_on = true;
        while (next < end && goes_on) {
            const std::uint64_t first_shot = options_.shot_offset + next;
            const std::uint64_t available =
                calls.has_pending() ? calls.pending_end() - first_shot : end - next;
            Task task = worker.sizer.plan(first_shot, available, options_.shots - next);
            task.records_calls = environment_.executable.has_side_effects;
            Results& results = worker.next_results();
            const Outcome outcome = worker.runner.run(task, results);
            const Clock::time_point start = std::exchange(now, Clock::now());
            if (outcome.kind == Outcome::Kind::Interrupted) {
                next += keep_finished(worker, outcome.lane);
                break;
            }
            if (outcome.kind == Outcome::Kind::StoppedInCall) {
                next += run_again_singly(worker, task);
                goes_on = false;
                break;
            }
            const bool has_finished = outcome.kind == Outcome::Kind::Finished;
            if (has_finished) next += task.size;
            worker.sizer.record(task, outcome, now - start, (options_.shots - next) / workers);
            if (!has_finished) {
                if (workers > 1 || calls.has_pending() || worker.delivered_early > next) continue;
                // Other threads may yet start, and should have their share of narrower groups.
                end = claimed_ = next;
                break;
            }
            ++worker.ready;
            worker.largest_group = std::max(worker.largest_group, results.size);
            goes_on = !results.panicked();
            if (next < end && goes_on && worker.is_hand_over_due(now)) {
                goes_on = hand_over(worker, worker.ready > 4096);
                worker.handed_over = now = Clock::now();
            }
        }
        if (hand_over(worker, true) && next == end && goes_on) return true;
        close(next);
        return false;
    }

    /// Makes the first shots of a group that was interrupted ready, and returns how many those are.
    static std::uint32_t keep_finished(Worker& worker, std::uint32_t finished) {
        if (finished == 0) return 0;
        Results part(worker.runner.executable());
        part.copy_part(worker.next_results(), 0, finished, worker.parts_pool);
        *worker.results[worker.ready++] = std::move(part);
        return finished;
    }

    /// A call that never returns holds up its whole group, and fails only once the run is stopped. The shots
    /// before its own must not be lost with it, so they get a little more time. Returns how many became
    /// ready.
    std::uint32_t run_again_singly(Worker& worker, const Task& group) {
        Results stuck = std::exchange(worker.next_results(), Results(environment_.executable));
        hand_over(worker, true);
        std::unique_lock lock(mutex_);
        turn_.wait(lock, [&] { return is_turn_of(group.first_shot) || closed_; });
        if (closed_) return 0;
        const GracePeriod grace(interrupted_);
        lock.unlock();

        for (std::uint32_t done = 0; done < group.size;) {
            Results& results = worker.next_results();
            if (worker.runner.run({group.first_shot + done, 1}, results).kind != Outcome::Kind::Finished)
                return done;
            ++worker.ready;
            ++done;
            if (!results.panicked()) continue;
            // A GPU that a kernel still holds refuses the first shot, which says nothing of the cause.
            if (done == 1 && results.endings[0].code == bytecode::kGpuPanic && stuck.panicked() &&
                stuck.endings[0].code == bytecode::kGpuPanic)
                results = std::move(stuck);
            return done;
        }
        return group.size;
    }

    /// Returns whether every shot before this one has been delivered. The mutex must be held.
    bool is_turn_of(std::uint64_t shot) const { return delivered_ >= shot - options_.shot_offset; }

    /// Delivers those of the first `count` shots of some results that have not been delivered early.
    void deliver_rest(Worker& worker, const Results& results, std::uint32_t count) {
        const std::uint64_t first = results.first_shot - options_.shot_offset;
        if (worker.delivered_early <= first && count == results.size) return deliver_(Batch(results));
        if (worker.delivered_early >= first + count) return;
        const auto skipped = static_cast<lanes::Lane>(std::max(worker.delivered_early, first) - first);
        Results part(environment_.executable);
        part.copy_part(results, skipped, count, worker.parts_pool);
        deliver_(Batch(part));
    }

    /// Delivers what is ready, and the first shots of the group that the worker is running, if it is their
    /// turn.
    void deliver_early(Worker& worker, std::uint32_t finished) {
        const Results& running = worker.next_results();
        worker.handed_over = Clock::now();
        if (!hand_over(worker, false) || finished == 0) return;
        std::unique_lock lock(mutex_);
        const std::uint64_t end = running.first_shot - options_.shot_offset + finished;
        if (closed_ || !is_turn_of(running.first_shot) || end <= delivered_) return;
        lock.unlock();
        deliver_rest(worker, running, finished);
        if (options_.after_batch) options_.after_batch();
        lock.lock();
        worker.delivered_early = delivered_ = end;
    }

    /// Delivers the worker's results if it is their turn, for which it may wait. Says whether the run goes
    /// on.
    bool hand_over(Worker& worker, bool waits) {
        if (worker.ready == 0) return true;
        const auto is_turn = [&] { return is_turn_of(worker.results[0]->first_shot); };
        std::unique_lock lock(mutex_);
        if (waits) turn_.wait(lock, [&] { return is_turn() || closed_; });
        if (closed_ || !is_turn()) return !closed_;
        lock.unlock();
        const Results& last = *worker.results[worker.ready - 1];
        const std::uint64_t end = last.first_shot - options_.shot_offset + last.size;
        const bool has_panicked = last.panicked();
        for (std::size_t i = 0; i < worker.ready; ++i) {
            Results& results = *worker.results[i];
            deliver_rest(worker, results, results.size);
            add_up(results.journal, summary_.decoders, summary_.decoder_log);
            summary_.durations.add(results.durations);
            results.clear();
        }
        // A group may be running, whose results must stay the next.
        if (worker.ready < worker.results.size()) std::swap(worker.results[0], worker.results[worker.ready]);
        worker.ready = 0;
        if (options_.after_batch) options_.after_batch();
        lock.lock();
        delivered_ = std::max(delivered_, end);
        if (has_panicked) interrupted_ = closed_ = true;
        turn_.notify_all();
        return !has_panicked;
    }

    /// This shot is missing, so once all before it are delivered, no later one may be.
    void close(std::uint64_t missing) {
        std::unique_lock lock(mutex_);
        turn_.wait(lock, [&] { return delivered_ >= missing || closed_; });
        interrupted_ = closed_ = true;
        turn_.notify_all();
    }

    void summarise(Worker& worker) {
        const std::lock_guard lock(mutex_);
        summary_.largest_group = std::max(summary_.largest_group, worker.largest_group);
        if (const std::optional<Simulator> used = worker.runner.processor().simulator_used())
            summary_.simulator = quantum::later_of(*used, summary_.simulator.value_or(*used));
        if (worker.runner.processor().context().kept<quantum::Fallback>().has_used_mps)
            summary_.simulator = Simulator::Mps;
        if (quantum::mps::truncates(options_.simulation)) {
            const double lowest =
                worker.runner.processor().context().kept<quantum::mps::LowestFidelity>().value;
            summary_.fidelity = std::min(lowest, summary_.fidelity.value_or(1));
        }
        for (const auto& [address, counts] : worker.runner.interpreter().scheduler().divergences) {
            Divergence& total = divergences_[address];
            total.parted += counts.parted;
            total.split += counts.split;
            total.merged += counts.merged;
            total.kept_apart += counts.kept_apart;
        }
    }

    const RunOptions& options_;
    const Deliver& deliver_;

    unsigned threads_;
    std::atomic<bool> own_flag_ = false;
    std::atomic<bool>& interrupted_ = options_.stop != nullptr ? *options_.stop : own_flag_;
    ShotArguments shot_arguments_;
    Environment environment_;

    // Apart from the flag above, which running groups read all the time.
    alignas(64) std::mutex mutex_;
    std::condition_variable turn_;
    std::uint64_t claimed_ = 0;
    std::uint64_t delivered_ = 0;
    bool closed_ = false;
    std::exception_ptr failure_;
    RunSummary summary_;
    std::map<Address, Divergence> divergences_;
};

}  // namespace

RunSummary run(const Executable& executable, const RunOptions& options, const Deliver& deliver) {
    if ((options.simulation.output_state || options.simulation.output_stabilizers) &&
        std::ranges::count(executable.outputs, Column::Kind::Other, &bytecode::OutputSite::kind) == 0) {
        RunOptions plain = options;
        plain.simulation.output_state = nullptr;
        plain.simulation.output_stabilizers = nullptr;
        return run(executable, plain, deliver);
    }
    if (options.shots > 0 && options.shots - 1 > UINT64_MAX - options.shot_offset) {
        fail(Code::InvalidOption, "the last shot's index would pass 2^64 - 1");
    }
    const unsigned threads = usable_threads(options.threads);
    if (options.expectations.empty()) return Dispatcher(executable, options, deliver, threads, nullptr).run();
    const Expectations expectations(executable, options.expectations);
    return Dispatcher(expectations.executable(), options, deliver, threads, &expectations).run();
}

}  // namespace hugrun::vm
