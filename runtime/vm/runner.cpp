#include "runtime/vm/runner.hpp"

#include <omp.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <random>

#include "extension/fail.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::vm {
namespace {

using Clock = std::chrono::steady_clock;
using Deliver = std::function<void(const Shot&)>;

/// From this size on, threads share one state: a state each would cost too much memory.
constexpr unsigned kLargeStateQubits = 20;

/// Hands out batches of shots, and lets their results out in order.
class Schedule {
  public:
    Schedule(const Executable& executable, const RunOptions& options, const Deliver& deliver)
        : executable_(executable),
          options_(options),
          deliver_(deliver),
          arguments_(parse_arguments(executable.parameters, options.arguments)) {
        if (options.seed) {
            seed_ = *options.seed;
        } else {
            std::random_device entropy;
            seed_ = std::uint64_t{entropy()} << 32 | entropy();
        }
    }

    /// Runs batches until none is left, or until `go_on` says no after one.
    template <class GoOn>
    void work(unsigned threads, GoOn go_on) noexcept {
        try {
            Environment environment(executable_, seed_, arguments_, interrupted_);
            Group group(environment);
            group.qubits().set_threads(threads);
            for (std::uint64_t size = 1; run_batch(environment, group, size) && go_on(group);) {
            }
        } catch (...) {
            const std::lock_guard lock(mutex_);
            if (!failure_) failure_ = std::current_exception();
            interrupted_ = closed_ = true;
            turn_.notify_all();
        }
    }

    std::uint64_t shots_left() const { return interrupted_ ? 0 : options_.shots - claimed_; }

    void rethrow() const {
        if (failure_) std::rethrow_exception(failure_);
    }

  private:
    /// Adjusts `size` so that a batch takes a millisecond or two: long enough to hide the hand-over, and
    /// short enough for results to stream.
    bool run_batch(Environment& environment, Group& group, std::uint64_t& size) {
        std::unique_lock lock(mutex_);
        const std::uint64_t first = claimed_;
        const std::uint64_t count = std::min(size, shots_left());
        claimed_ += count;
        lock.unlock();
        if (count == 0) return false;

        const Clock::time_point start = Clock::now();
        bool whole = true;
        for (std::uint64_t i = 0; i < count && whole; ++i) {
            group.start(options_.shot_offset + first + i);
            whole = group.resume() && !environment.results.panicked();
        }
        const Clock::duration took = Clock::now() - start;
        if (took < std::chrono::milliseconds(1)) size *= 2;
        if (took > std::chrono::milliseconds(4)) size = (size + 1) / 2;

        lock.lock();
        turn_.wait(lock, [&] { return delivered_ == first || closed_; });
        if (closed_) return false;
        lock.unlock();
        environment.results.drain(deliver_);
        if (options_.after_batch) options_.after_batch();
        lock.lock();
        delivered_ += count;
        if (!whole) interrupted_ = closed_ = true;
        turn_.notify_all();
        return true;
    }

    const Executable& executable_;
    const RunOptions& options_;
    const Deliver& deliver_;
    Arguments arguments_;
    std::uint64_t seed_ = 0;
    std::atomic<bool> own_flag_ = false;
    std::atomic<bool>& interrupted_ = options_.stop != nullptr ? *options_.stop : own_flag_;

    // Apart from the flag above, which running groups read all the time.
    alignas(64) std::mutex mutex_;
    std::condition_variable turn_;
    std::uint64_t claimed_ = 0;
    std::uint64_t delivered_ = 0;
    bool closed_ = false;  // A shot is missing, so no later one may be delivered.
    std::exception_ptr failure_;
};

}  // namespace

void run(const Executable& executable, const RunOptions& options, const Deliver& deliver) {
    constexpr unsigned kMostThreads = 1024;
    if (options.shots > 0 && options.shots - 1 > UINT64_MAX - options.shot_offset) {
        fail(Code::InvalidOption, "the last shot's index would pass 2^64 - 1");
    }
    if (options.threads > kMostThreads) fail(Code::InvalidOption, "at most {} threads can run", kMostThreads);
    const unsigned threads = options.threads != 0 ? options.threads : omp_get_max_threads();

    // The first shots run alone. That shows how large the state gets, and a short run starts no threads.
    Schedule schedule(executable, options, deliver);
    const Clock::time_point start = Clock::now();
    schedule.work(threads, [&](Group& group) {
        return threads == 1 || group.qubits().most_in_superposition() >= kLargeStateQubits ||
               Clock::now() - start < std::chrono::microseconds(500);
    });
    if (const int workers = static_cast<int>(std::min<std::uint64_t>(threads, schedule.shots_left()));
        workers > 0) {
#pragma omp parallel num_threads(workers)
        schedule.work(1, [](Group&) { return true; });
    }
    schedule.rethrow();
}

}  // namespace hugrun::vm
