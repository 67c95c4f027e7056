#include "runtime/vm/pace.hpp"

#include <algorithm>
#include <ctime>

namespace hugrun::vm {
namespace {

constexpr double kNanosecond = 1e-9;
/// The first unfinished shot may wait four times as long as it has run. It counts as having run for this many
/// seconds more.
constexpr double kHeadStart = 0.025;
/// A sample that takes more seconds than this is late.
constexpr double kLateSample = 200e-6;

/// Returns how many seconds this thread has not been running for since the last call.
double seconds_away(Clock::time_point now, double thread_time) {
    thread_local double before = 0;
    const double total = std::chrono::duration<double>(now.time_since_epoch()).count() - thread_time;
    return total - std::exchange(before, total);
}

}  // namespace

double thread_seconds() {
    timespec time = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * kNanosecond;
}

void Pace::start(const TimeLimit& limit, std::uint32_t size) {
    if (size == 1) return;
    *this = {};
    limit_ = limit;
    if (limit.seconds > 0 || limit.is_self_judged) thread_start_ = thread_seconds();
    sampled_ = Clock::now();
    if (limit.is_self_judged) seconds_away(sampled_, thread_start_);
    until_sample_ = counted_from_ = interval_ = 256;
}

void Pace::take_sample(const lanes::Lanes& lanes) {
    const Clock::time_point now = Clock::now();
    const double time = std::chrono::duration<double>(now - std::exchange(sampled_, now)).count();
    // Setting the group up, and what little follows an overdue sample, say nothing about a single shot.
    const bool is_overhead = seconds_ == 0 || (counted_from_ < 0 && time < kLateSample / 4);
    seconds_ += time;

    const double active = lanes.active.count();
    const double words = lanes.active.end - lanes.active.begin;
    const auto steps = static_cast<double>(shared_steps_ + other_steps_);
    const double work = std::max(time - group_overhead_ - calling_, 0.0);
    const double for_one_shot = static_cast<double>(counted_from_ - until_sample_) * kNanosecond;
    // Another process's turn must not be taken for work that every active lane would have had to do.
    const bool may_have_been_away = limit_.is_self_judged && time > kLateSample;
    const double own_work =
        may_have_been_away ? std::clamp(work - seconds_away(now, thread_seconds()), 0.0, work) : work;
    // Masks and columns take at most this long. More must be work on a quantum state, or uniform code.
    const bool is_bookkeeping =
        is_overhead || own_work < steps * (200 + 4 * words + 10 * active) * kNanosecond;
    const bool is_by_lane =
        shared_steps_ == 0 && steps > 0 && work > std::max(4 * for_one_shot, 400 * steps * kNanosecond);
    const double for_all = is_by_lane ? own_work : active * own_work;
    in_single_shots_ += calling_ + (is_bookkeeping ? active * std::min(for_one_shot, own_work) : for_all);
    in_narrow_groups_ +=
        calling_ + (work + group_overhead_) * (is_by_lane ? 1 : std::min(active, kNarrowGroups));
    if (active <= 2) with_few_lanes_ += time;

    const lanes::Lane first = lanes.living.first();
    if (first != first_shot_) first_shot_ran_ = std::max(first_shot_ran_, 0.0);
    if (lanes.active.contains(first)) first_shot_ran_ += time;
    const bool has_moved = std::exchange(first_shot_, first) != first || lanes.active.contains(first);
    first_shot_waited_ = has_moved ? 0 : first_shot_waited_ + time;

    if (time < 50e-6) interval_ = std::min<std::int64_t>(2 * interval_, 1 << 15);
    if (time > kLateSample) interval_ = std::max<std::int64_t>(interval_ / 4, 4);
    until_sample_ = counted_from_ = interval_;
    shared_steps_ = other_steps_ = 0;
    group_overhead_ = calling_ = 0;
}

void Pace::sample_if_overdue(const lanes::Lanes& lanes) {
    if (Clock::now() - sampled_ < std::chrono::duration<double>(kLateSample)) return;
    take_sample(lanes);
    // The group acts on what is known only when it takes a sample itself.
    until_sample_ = counted_from_ = -1;
}

bool Pace::is_too_slow(const lanes::Lanes& lanes, bool has_large_state) const {
    // The clock is read first, since it is the quicker.
    const auto has_taken = [&](double limit) {
        return seconds_ > limit && thread_seconds() - thread_start_ > limit;
    };
    if (limit_.seconds > 0 && has_taken(limit_.seconds)) return true;
    if (!limit_.is_self_judged) return false;
    if (has_taken(1e-3 + 1.5 * in_single_shots_)) return true;

    // If narrower groups cost about the same, they are better: they use all threads, and give results sooner.
    // That is not worth starting again for in a group that is well on its way.
    if (has_large_state || lanes.size() < 2 * kNarrowGroups || in_narrow_groups_ > 2.5 * seconds_)
        return false;
    return 3 * lanes.living.count() > 2 * lanes.size() &&
           has_taken(2 * with_few_lanes_ > seconds_ ? 2e-3 : 0.1);
}

bool Pace::is_first_shot_starved() {
    if (first_shot_waited_ <= 4 * (first_shot_ran_ + kHeadStart)) return false;
    first_shot_waited_ = 0;
    // Other shots may hang at many places on this one's way, so each of its waits is half the last.
    first_shot_ran_ = (first_shot_ran_ - kHeadStart) / 2;
    return true;
}

bool Pace::is_report_due() {
    if (seconds_ < reported_ + 1) return false;
    reported_ = seconds_;
    return true;
}

}  // namespace hugrun::vm
