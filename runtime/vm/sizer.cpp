#include "runtime/vm/sizer.hpp"

#include <algorithm>
#include <limits>

namespace hugrun::vm {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
/// A widest group that beats single shots by this factor needs no further comparison.
constexpr double kClearWin = 4;

Clock::duration seconds(double count) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(std::min(count, 1e6)));
}

}  // namespace

Sizer::Sizer(std::uint32_t most, bool is_fixed) : is_fixed_(is_fixed) {
    for (const std::uint32_t size : {1, 16, 256, 4096}) {
        if (size < most) levels_.push_back({size});
    }
    levels_.push_back({most});
    level_ = levels_.size() - 1;
}

std::size_t Sizer::best() const {
    return std::ranges::min_element(levels_, {},
                                    [](const Level& level) { return level.cost > 0 ? level.cost : kNever; }) -
           levels_.begin();
}

std::uint64_t Sizer::appetite() const {
    const Level& level = levels_[level_];
    if (level.cost == 0 || is_probing_) return level.size;
    return level.size * static_cast<std::uint64_t>(std::clamp(1e-3 / (level.cost * level.size), 1.0, 1024.0));
}

/// Moves on from a level that has been timed.
void Sizer::advance(std::uint64_t remaining) {
    const bool has_improved = level_ == best();
    const bool is_clear = levels_.back().cost > 0 && levels_.back().cost * kClearWin < levels_[0].cost;
    ++level_;
    // A probe may take a little longer than the best known width would, and be in vain.
    is_probing_ = level_ < levels_.size() && !is_clear && levels_[level_].cost == 0 &&
                  (has_improved || levels_[level_].size <= remaining / 8);
    if (!is_probing_) level_ = best();
}

Task Sizer::plan(std::uint64_t first_shot, std::uint64_t available, std::uint64_t remaining) {
    if (is_probing_ && levels_[level_].cost > 0) advance(remaining);
    // Timing single shots is not worth it near the end.
    if (is_probing_ && level_ == 0 && levels_.back().cost > 0 &&
        remaining < 4 * std::uint64_t{levels_.back().size}) {
        is_probing_ = false;
        level_ = best();
    }
    const Level& level = levels_[level_];
    std::uint64_t size = std::min<std::uint64_t>(level.size, available);
    // Draws are made for aligned tiles of shots.
    if (size < remaining && level.size >= 128) size = std::min(size, level.size - first_shot % level.size);
    if (suspects_left_ > 0) {
        size = std::min<std::uint64_t>(size, suspects_most_);
        if (first_shot <= suspect_) size = std::clamp<std::uint64_t>(suspect_ - first_shot, 1, size);
    }
    Task task{first_shot, static_cast<std::uint32_t>(size)};
    if (is_fixed_) return task;
    if (levels_[0].cost == 0 && level.cost == 0) return {first_shot, task.size, seconds(3e-3), 8};

    // Results should come every second or so, unless a single shot takes longer.
    const double longest = std::max(1.0, 8 * levels_[0].cost);
    const double expected = levels_[best()].cost * static_cast<double>(size);
    task.patience =
        seconds(is_probing_ ? std::min(1.25 * expected + 1e-4, longest) : std::max(8 * expected, longest));
    return task;
}

void Sizer::record(const Task& task, const Outcome& outcome, Clock::duration took) {
    const double time = std::chrono::duration<double>(took).count();
    (is_probing_ ? round_time_ : steady_time_) += time;
    if (outcome.kind == Outcome::Kind::Panicked) {
        suspect_ = task.first_shot + outcome.lane;
        suspects_left_ = task.size;
        suspects_most_ = task.size / 2;
        return;
    }
    const auto start_round = [&] {
        level_ = 0;
        is_probing_ = true;
        probe_time_ = probe_shots_ = round_time_ = steady_time_ = 0;
        for (Level& level : levels_) level.cost = 0;
    };
    if (outcome.kind == Outcome::Kind::TooWide) {
        std::erase_if(levels_, [&](const Level& level) { return level.size > std::max(task.size / 4, 1U); });
        if (levels_.back().size < task.size / 4) levels_.push_back({task.size / 4});
        start_round();
        level_ = levels_.size() - 1;
        is_first_ = true;
        return;
    }
    if (outcome.kind == Outcome::Kind::TooSlow) {
        if (std::exchange(is_first_, false) || !is_probing_) return start_round();
        levels_[level_].cost = kNever;
        return;
    }
    const bool is_typical = suspects_left_ == 0;
    suspects_left_ -= std::min<std::uint64_t>(suspects_left_, task.size);
    Level& level = levels_[level_];
    if (!is_typical) return;
    if (is_probing_) {
        probe_time_ += time;
        probe_shots_ += task.size;
        if (probe_time_ < 1e-4 && probe_shots_ < 32) return;
        level.cost = probe_time_ / probe_shots_ + 1e-12;
        probe_time_ = probe_shots_ = 0;
        if (std::exchange(is_first_, false) && !is_fixed_) level_ = 0;
        is_probing_ = !is_fixed_;
        return;
    }
    level.cost += (time / task.size - level.cost) / 8;
    // A probe may have been unlucky.
    if (!is_fixed_ && level.cost > 1.25 * levels_[best()].cost) level_ = best();
    const bool is_clear = level_ == levels_.size() - 1 && level.cost * kClearWin < levels_[0].cost;
    if (!is_fixed_ && !is_clear && steady_time_ > std::max(0.05, 20 * round_time_)) start_round();
}

}  // namespace hugrun::vm
