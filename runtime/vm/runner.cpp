#include "runtime/vm/runner.hpp"

#include <omp.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <set>

#include "extension/fail.hpp"
#include "runtime/vm/sizer.hpp"

namespace hugrun::vm {
namespace {

using Deliver = std::function<void(const Batch&)>;

/// From this size on, threads share one state: a state each would cost too much memory.
constexpr std::size_t kLargeState = std::size_t{1} << 19;

std::uint64_t fresh_seed() {
    std::random_device entropy;
    return std::uint64_t{entropy()} << 32 | entropy();
}

std::uint32_t widest_group(const Executable& executable, const RunOptions& options) {
    const SimulationOptions& simulation = options.simulation;
    if (simulation.trace || simulation.output_state || simulation.replay) return 1;
    return std::min(options.group_size != 0 ? options.group_size : lanes::Lanes::kMost,
                    executable.most_lanes);
}

/// What one thread works with.
struct Worker {
    Worker(const Environment& environment, Sizer sizer) : sizer(std::move(sizer)), group(environment, pool) {}

    lanes::Pool pool;
    Sizer sizer;
    Group group;
    /// The first `ready` are finished and wait for their turn.
    std::deque<Results> results;
    std::size_t ready = 0;
    std::uint32_t largest_group = 0;
};

/// Hands out ranges of shots, and lets their results out in order.
class Schedule {
  public:
    Schedule(const Executable& executable, const RunOptions& options, const Deliver& deliver,
             unsigned threads)
        : options_(options),
          deliver_(deliver),
          threads_(threads),
          environment_{executable,
                       options.simulation,
                       options.seed ? *options.seed : fresh_seed(),
                       parse_arguments(executable.parameters, options.arguments),
                       options.tags.empty() ? std::vector(executable.outputs.size(), true)
                                            : sites_tagged(executable, options.tags),
                       interrupted_,
                       options.logged_shots} {
        std::ranges::sort(environment_.logged_shots);
    }

    RunSummary run() {
        // The first shots run alone. That shows how large the state gets, and a short run starts no threads.
        Sizer sizer(widest_group(environment_.executable, options_), options_.group_size != 0);
        const Clock::time_point start = Clock::now();
        work(sizer, 1, [&](Worker& worker) {
            const bool is_large = worker.group.processor().most_amplitudes >= kLargeState;
            if (threads_ == 1 || is_large || Clock::now() - start < std::chrono::microseconds(500))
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
            // A meeting point may be an instruction that no node gave rise to.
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
        try {
            Worker worker(environment_, sizer);
            worker.group.share(workers, workers == 1 ? threads_ : 1);
            while (run_range(worker, workers) && go_on(worker)) {
            }
            summarise(worker);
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
        const std::uint64_t appetite = worker.sizer.appetite();
        const std::uint64_t aligned =
            appetite - (appetite >= 128 && appetite < left ? (options_.shot_offset + next) % appetite : 0);
        std::uint64_t end = claimed_ += std::min(aligned, left - left / workers * (workers - 1));
        lock.unlock();
        if (next == end) return false;

        Clock::time_point now = Clock::now();
        Clock::time_point delivered = now;
        bool goes_on = true;
        while (next < end && goes_on) {
            if (worker.ready == worker.results.size()) worker.results.emplace_back(environment_.executable);
            Results& results = worker.results[worker.ready];
            const Task task =
                worker.sizer.plan(options_.shot_offset + next, end - next, options_.shots - next);
            const Outcome outcome = worker.group.run(task, results);
            const Clock::time_point start = std::exchange(now, Clock::now());
            if (outcome.kind == Outcome::Kind::Interrupted) break;
            worker.sizer.record(task, outcome, now - start - results.journal.time_decoding);
            if (outcome.kind != Outcome::Kind::Finished) {
                if (workers > 1) continue;
                // Other threads may yet start, and should have their share of narrower groups.
                end = claimed_ = next;
                break;
            }
            next += results.size;
            ++worker.ready;
            worker.largest_group = std::max(worker.largest_group, results.size);
            goes_on = !results.panicked();
            if (next < end && goes_on && now - delivered > std::chrono::milliseconds(4)) {
                goes_on = hand_over(worker, worker.ready > 4096);
                delivered = now = Clock::now();
            }
        }
        if (hand_over(worker, true) && next == end && goes_on) return true;
        close(next);
        return false;
    }

    /// Delivers the worker's results if it is their turn, for which it may wait. Says whether the run goes
    /// on.
    bool hand_over(Worker& worker, bool waits) {
        if (worker.ready == 0) return true;
        const auto is_turn = [&] {
            return delivered_ == worker.results[0].first_shot - options_.shot_offset;
        };
        std::unique_lock lock(mutex_);
        if (waits) turn_.wait(lock, [&] { return is_turn() || closed_; });
        if (closed_ || !is_turn()) return !closed_;
        lock.unlock();
        std::uint64_t count = 0;
        bool has_panicked = false;
        for (std::size_t i = 0; i < worker.ready; ++i) {
            deliver_(Batch(worker.results[i]));
            add_up(worker.results[i].journal, summary_.decoders, summary_.decoder_log);
            count += worker.results[i].size;
            has_panicked |= worker.results[i].panicked();
            worker.results[i].clear();
        }
        worker.ready = 0;
        if (options_.after_batch) options_.after_batch();
        lock.lock();
        delivered_ += count;
        if (has_panicked) interrupted_ = closed_ = true;
        turn_.notify_all();
        return !has_panicked;
    }

    /// This shot is missing, so once all before it are delivered, no later one may be.
    void close(std::uint64_t missing) {
        std::unique_lock lock(mutex_);
        turn_.wait(lock, [&] { return delivered_ == missing || closed_; });
        interrupted_ = closed_ = true;
        turn_.notify_all();
    }

    void summarise(Worker& worker) {
        const std::lock_guard lock(mutex_);
        summary_.largest_group = std::max(summary_.largest_group, worker.largest_group);
        if (worker.group.processor().has_used_qubits && summary_.simulator != Simulator::StateVector) {
            const Simulator chosen =
                worker.group.has_used_vector ? Simulator::StateVector : Simulator::Stabilizer;
            summary_.simulator =
                options_.simulation.simulator == Simulator::Auto ? chosen : options_.simulation.simulator;
        }
        for (const auto& [address, counts] : worker.group.divergences) {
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

std::vector<bool> sites_tagged(const Executable& executable, std::span<const std::string> tags) {
    std::vector<bool> kept;
    for (const OutputSite& site : executable.outputs)
        kept.push_back(std::ranges::find(tags, site.tag) != tags.end());
    for (const std::string& tag : tags) {
        if (std::ranges::find(executable.outputs, tag, &OutputSite::tag) != executable.outputs.end())
            continue;
        std::set<std::string_view> known;
        std::string list;
        for (const OutputSite& site : executable.outputs) {
            if (known.insert(site.tag).second) list.append(list.empty() ? "" : ", ").append(site.tag);
        }
        fail(Code::InvalidOption, "the program has no output tagged {}; its tags are: {}", printable(tag),
             list.empty() ? "none" : printable(list));
    }
    return kept;
}

RunSummary run(const Executable& executable, const RunOptions& options, const Deliver& deliver) {
    if (options.simulation.output_state &&
        std::ranges::count(executable.outputs, Column::Kind::Other, &OutputSite::kind) == 0) {
        RunOptions plain = options;
        plain.simulation.output_state = nullptr;
        return run(executable, plain, deliver);
    }
    constexpr unsigned kMostThreads = 1024;
    if (options.shots > 0 && options.shots - 1 > UINT64_MAX - options.shot_offset) {
        fail(Code::InvalidOption, "the last shot's index would pass 2^64 - 1");
    }
    if (options.threads > kMostThreads) fail(Code::InvalidOption, "at most {} threads can run", kMostThreads);
    if (options.group_size > lanes::Lanes::kMost)
        fail(Code::InvalidOption, "a group has at most {} shots", lanes::Lanes::kMost);
    quantum::check(options.simulation);
    return Schedule(executable, options, deliver,
                    options.threads != 0 ? options.threads : omp_get_max_threads())
        .run();
}

}  // namespace hugrun::vm
