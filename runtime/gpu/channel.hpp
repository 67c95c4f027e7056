#pragma once

#include <chrono>

#include "runtime/gpu/back_end.hpp"

namespace hugrun::gpu {

/// Reads a word of mapped memory that a kernel may be writing.
inline Word observe(Word& word) { return std::atomic_ref(word).load(std::memory_order_acquire); }
inline bool has_stamp(Word word, std::uint32_t stamp) { return word >> 32 == stamp; }

/// A queue, and the waiting on it. Every wait notices a fault, and gives up soon after the run is stopped.
class Channel {
  public:
    Channel(const Kernels& kernels, const StopFlag& stop) : queue_(kernels.make_queue(stop)), stop_(stop) {}

    Queue& queue() const { return *queue_; }

    /// Polling saves the 2 µs of a synchronisation. A kernel that faults never answers, so now and then the
    /// queue is asked too, though not so soon as to slow a short call.
    template <class HasArrived>
    void await(HasArrived has_arrived) {
        constexpr int kPollsPerQuery = 1 << 16;
        while (true) {
            for (int poll = 0; poll < kPollsPerQuery; ++poll) {
                if (has_arrived()) return;
            }
            if (!is_busy() && !has_arrived() && queue_->is_idle() && !has_arrived()) fail_unanswered();
        }
    }

    void drain() {
        while (is_busy()) {
        }
    }

  private:
    bool is_busy();
    [[noreturn]] static void fail_unanswered();

    std::unique_ptr<Queue> queue_;
    const StopFlag& stop_;
    std::optional<std::chrono::steady_clock::time_point> deadline_;
};

}  // namespace hugrun::gpu
