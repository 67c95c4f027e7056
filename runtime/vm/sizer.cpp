#include "runtime/vm/sizer.hpp"

#include <algorithm>

namespace hugrun::vm {
namespace {

/// The width that is tried after a wider one has found itself too slow.
constexpr std::uint32_t kSecondTry = 32;
/// A group that takes longer than this many seconds must be clearly cheaper, since it holds back results.
constexpr double kLongGroup = 0.5;

}  // namespace

Sizer::Sizer(std::uint32_t most, bool is_fixed, std::function<double()> thread_clock)
    : is_fixed_(is_fixed), thread_clock_(std::move(thread_clock)) {
    for (const std::uint32_t size : {1, 8, 32, 128, 512, 2048, 8192}) {
        if (size < most) widths_.push_back({size});
    }
    widths_.push_back({most});
    current_ = widths_.size() - 1;
    restart_clock();
}

void Sizer::start_narrow(std::uint64_t size) {
    if (is_fixed_) return;
    while (current_ > 0 && widths_[current_].size > size) --current_;
    // A scan may have only a few slow shots for each thread.
    least_claim_ = 1;
}

void Sizer::restart_clock() {
    sample_seconds_ = sample_shots_ = 0;
    sample_start_ = thread_clock_();
}

std::optional<std::size_t> Sizer::cheapest(std::size_t below) const {
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < below; ++i) {
        const Width& width = widths_[i];
        if (!width.is_known()) continue;
        const double margin = width.cost() * width.size > kLongGroup ? 1.15 : 1;
        if (!found || width.cost() * margin < widths_[*found].cost()) found = i;
    }
    return found;
}

std::uint64_t Sizer::shots_to_claim() const {
    const Width& width = widths_[current_];
    if (!width.is_known()) return std::max(width.size, least_claim_);
    return width.size *
           static_cast<std::uint64_t>(std::clamp(1e-3 / (width.cost() * width.size), 1.0, 1024.0));
}

Task Sizer::plan(std::uint64_t first_shot, std::uint64_t available, std::uint64_t remaining) const {
    const Width& width = widths_[current_];
    std::uint64_t size = std::min<std::uint64_t>(width.size, available);
    // Draws are made for aligned tiles of shots.
    if (size < remaining && width.size >= 128) size = std::min(size, width.size - first_shot % width.size);
    if (suspects_left_ > 0) {
        size = std::min<std::uint64_t>(size, suspects_most_);
        if (first_shot <= suspect_) size = std::clamp<std::uint64_t>(suspect_ - first_shot, 1, size);
    }
    Task task{first_shot, static_cast<std::uint32_t>(size)};
    if (is_fixed_ || size == 1) return task;

    const std::optional<std::size_t> rival = cheapest(current_);
    if (!rival) {
        task.time_limit.is_self_judged = !width.is_known();
        return task;
    }
    const Width& other = widths_[*rival];
    const double rivals_time = other.cost() * static_cast<double>(std::max<std::uint64_t>(size, other.size));
    task.time_limit.seconds = !width.is_known() || width.was_too_slow
                                  ? 1.5 * rivals_time + 2e-4
                                  : std::max(3 * rivals_time, 4 * width.cost() * width.size) + 5e-3;
    return task;
}

void Sizer::record(const Task& task, const Outcome& outcome, Clock::duration took, std::uint64_t remaining) {
    using enum Outcome::Kind;
    if (outcome.kind == Panicked) {
        suspect_ = task.first_shot + outcome.lane;
        suspects_left_ = task.size;
        suspects_most_ = task.size / 2;
        return;
    }
    if (outcome.kind == TooWide) return narrow_to(std::clamp(task.size / 4, 1U, outcome.most_lanes));
    if (outcome.kind == TooSlow && task.time_limit.is_self_judged) {
        // It has shown nothing of what a whole group costs.
        given_up_seconds_ = std::chrono::duration<double>(took).count();
        const auto next = std::ranges::find(widths_, kSecondTry, &Width::size);
        current_ = task.size >= 4 * kSecondTry ? next - widths_.begin() : 0;
        return restart_clock();
    }
    if (outcome.kind == Finished) {
        const bool is_typical = suspects_left_ == 0 && 2 * task.size > widths_[current_].size;
        suspects_left_ -= std::min<std::uint64_t>(suspects_left_, task.size);
        if (!is_typical) return;
    } else {
        sample_seconds_ = sample_shots_ = 0;
    }
    sample_seconds_ += std::chrono::duration<double>(took).count();
    sample_shots_ += task.size;
    if (outcome.kind == Finished && sample_seconds_ < (widths_[current_].is_known() ? 1e-3 : 1e-4)) return;
    add_sample(outcome);
    if (!is_fixed_) choose(static_cast<double>(remaining));
}

void Sizer::narrow_to(std::uint32_t most) {
    std::erase_if(widths_, [&](const Width& width) { return width.size > most; });
    if (widths_.back().size < most) widths_.push_back({most});
    current_ = widths_.size() - 1;
    restart_clock();
}

void Sizer::add_sample(const Outcome& outcome) {
    // The clock counts other processes' turns, and the thread's time counts delivering results.
    const double now = thread_clock_();
    const double seconds = std::clamp(now - std::exchange(sample_start_, now), 1e-9, sample_seconds_ + 1e-9);
    const double shots = std::exchange(sample_shots_, 0);
    sample_seconds_ = 0;

    Width& width = widths_[current_];
    const bool is_too_slow = outcome.kind == Outcome::Kind::TooSlow;
    if (width.is_known()) round_seconds_ += seconds;
    if (const std::optional<std::size_t> best = cheapest(widths_.size()); is_too_slow) {
        wasted_seconds_ += seconds;
    } else if (best && !width.is_known()) {
        wasted_seconds_ += std::max(seconds - shots * widths_[*best].cost(), 0.0);
    }
    const double kept = is_too_slow || width.was_too_slow ? 0 : 0.875;
    width = {width.size,  kept * width.seconds + seconds, kept * width.shots + shots,
             is_too_slow, outcome.is_work_shared,         width.samples + 1};
}

void Sizer::choose(double remaining) {
    const std::size_t best = *cheapest(widths_.size());
    // Shots may change as the run goes on, and a trial may have been unlucky.
    if (round_seconds_ > 0.05 + 64 * wasted_seconds_) {
        for (Width& width : widths_) {
            if (&width != &widths_[best]) width = {width.size};
        }
        round_seconds_ = wasted_seconds_ = 0;
    }
    // A few single shots may include a rare one that takes long, which a wider group runs more slowly still.
    const Width& single = widths_[0];
    const bool is_single_in_doubt = single.is_known() && single.samples < 3 && single.shots < kSecondTry &&
                                    4 * single.seconds < widths_[best].seconds &&
                                    16 * single.cost() < remaining * widths_[best].cost();
    std::optional<std::size_t> trial = is_single_in_doubt ? 0 : promising_wider(best);
    if (!trial) trial = affordable_narrower(best, remaining);
    if (!trial) trial = affordable_wider(best, remaining);
    current_ = trial.value_or(best);
}

/// While width clearly pays, there is little to lose.
std::optional<std::size_t> Sizer::promising_wider(std::size_t best) const {
    const Width& used = widths_[best];
    if (best + 1 == widths_.size() || widths_[best + 1].is_known()) return std::nullopt;
    if (used.is_work_shared) {
        // The group that was given up may never have come to the work that takes the time.
        const std::size_t far = std::min(best + 3, widths_.size() - 1);
        const bool was_misled = used.cost() * used.size > 4 * given_up_seconds_ && !widths_[far].is_known();
        return was_misled ? far : best + 1;
    }
    const bool has_gained =
        best > 0 && widths_[best - 1].is_known() && 1.3 * used.cost() < widths_[best - 1].cost();
    return has_gained ? std::optional(best + 1) : std::nullopt;
}

std::optional<std::size_t> Sizer::affordable_narrower(std::size_t best, double remaining) const {
    const double cost = widths_[best].cost();
    std::size_t last = best;
    while (last > 0 && widths_[last - 1].is_known()) --last;
    // A group takes no longer than a wider one does.
    const double at_stake = widths_[last].cost() * widths_[last].size;
    if (last == 0 || at_stake > remaining * cost / 2) return std::nullopt;
    // Once other trials have wasted much, there may still be time for a single shot.
    if (wasted_seconds_ > remaining * cost / 32) {
        const bool is_cheap = !widths_[0].is_known() && at_stake < remaining * cost / 32;
        return is_cheap ? std::optional<std::size_t>(0) : std::nullopt;
    }
    // Narrower groups are tried for as long as they cost about the same. Single shots are always tried, since
    // they have an interpreter of their own.
    if (widths_[last].cost() < 1.15 * cost) return last - 1;
    return widths_[0].is_known() ? std::nullopt : std::optional<std::size_t>(0);
}

std::optional<std::size_t> Sizer::affordable_wider(std::size_t best, double remaining) const {
    std::size_t next = best + 1;
    while (next < widths_.size() && widths_[next].is_known()) ++next;
    if (next == widths_.size()) return std::nullopt;
    // A trial that fails wastes one and a half times what its shots cost.
    const double cost = widths_[best].cost();
    const double at_stake = 1.5 * widths_[next].size * cost;
    const bool is_affordable = at_stake + wasted_seconds_ < remaining * cost / 6 && at_stake < 3 * kLongGroup;
    return is_affordable ? std::optional(next) : std::nullopt;
}

}  // namespace hugrun::vm
