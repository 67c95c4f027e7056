#pragma once

#include <chrono>

#include "runtime/lanes/lanes.hpp"

namespace hugrun::vm {

using Clock = std::chrono::steady_clock;

/// Returns the seconds that this thread has run for. Unlike the clock, that leaves out other processes'
/// turns.
double thread_seconds();

/// Says when a wide group is to be given up for being slow.
struct TimeLimit {
    /// How many seconds of the thread's time the group may take, or 0 for any number.
    double seconds = 0;
    /// Whether it is given up once its own work shows that narrower groups would do as well.
    bool is_self_judged = false;
};

/// Follows where a wide group's time goes.
///
/// The interpreter counts its steps here, and takes a sample whenever one is due, every 100 microseconds or
/// so. The time since the last sample is charged to the lanes that are active. From that follows what the
/// same work would have cost in narrower groups, and whether the first unfinished shot is being kept waiting.
class Pace {
  public:
    /// The value of each is about the nanoseconds that a single shot takes for it. A `Shared` step, such as a
    /// gate, may do work once for all its lanes. The others work lane by lane.
    enum class Step : std::uint8_t { OnColumns = 2, ByShot = 10, Shared = 50 };

    void start(const TimeLimit& limit, std::uint32_t size);

    void count(Step step) {
        until_sample_ -= static_cast<int>(step);
        ++(step == Step::Shared ? shared_steps_ : other_steps_);
    }
    /// Counts a jump, and returns whether a sample is due.
    bool count_jump() { return (until_sample_ -= 2) < 0; }
    bool is_sample_due() const { return until_sample_ < 0; }
    /// Counts time for what single shots never do: comparing the states of sides, and scattering writes.
    void count_group_overhead(Clock::duration time) {
        group_overhead_ += std::chrono::duration<double>(time).count();
    }
    /// Counts time in calls with side effects. Each shot makes its own, and none is made again.
    void count_calls(Clock::duration time) { calling_ += std::chrono::duration<double>(time).count(); }

    void take_sample(const lanes::Lanes& lanes);
    /// Must come before a state vector makes lanes leave. It does its waiting gates all at once, just before
    /// that, and their time must not be charged to the few lanes that stay.
    void sample_if_overdue(const lanes::Lanes& lanes);

    double seconds() const { return seconds_; }
    /// Returns whether the group should be given up. With a large state, narrower groups would not free any
    /// threads, since those share its amplitudes.
    bool is_too_slow(const lanes::Lanes& lanes, bool has_large_state) const;
    /// Returns whether most of the time went into work that would cost a wider group no more.
    bool is_work_shared() const { return in_narrow_groups_ > kNarrowGroups / 2 * seconds_; }
    /// Returns whether the first unfinished shot has waited for others so long that one of them may never
    /// end. Saying so starts its wait afresh.
    bool is_first_shot_starved();
    /// Returns true about once a second.
    bool is_report_due();

  private:
    /// Narrowing is judged by splitting the group into this many.
    static constexpr double kNarrowGroups = 16;

    TimeLimit limit_;
    double thread_start_ = 0;
    Clock::time_point sampled_;

    // Since the last sample.
    std::int64_t interval_ = 0;
    std::int64_t counted_from_ = 0;
    std::int64_t until_sample_ = 0;
    std::uint64_t shared_steps_ = 0;
    std::uint64_t other_steps_ = 0;
    double group_overhead_ = 0;
    double calling_ = 0;

    // Seconds since the start: those taken, and estimates for the same work at other widths.
    double seconds_ = 0;
    double in_single_shots_ = 0;
    double in_narrow_groups_ = 0;
    /// Those of `seconds_` in which only one or two lanes were active.
    double with_few_lanes_ = 0;
    double reported_ = 0;

    lanes::Lane first_shot_ = 0;
    double first_shot_ran_ = 0;
    double first_shot_waited_ = 0;
};

}  // namespace hugrun::vm
