#include "runtime/analysis/estimate/fault_placer.hpp"

#include <algorithm>
#include <utility>

namespace hugrun::estimation {
namespace {

/// No shot is this long, and twice this still fits in the ticks.
constexpr double kEndOfTime = 0x1p29;

// These two convert in halves, which is several times quicker than the compiler's own conversions.

__int128_t to_ticks(double time) {
    const double scaled = std::min(time, kEndOfTime) * 0x1p33;
    const auto high = static_cast<std::int64_t>(scaled);
    return (__int128_t{high} << 63) +
           static_cast<std::int64_t>((scaled - static_cast<double>(high)) * 0x1p63);
}

double to_time(__int128_t ticks) {
    return static_cast<double>(static_cast<std::int64_t>(ticks >> 63)) * 0x1p-33 +
           static_cast<double>(static_cast<std::int64_t>(ticks & INT64_MAX)) * 0x1p-96;
}

}  // namespace

void FaultPlacer::start(std::span<Trial> trials, Word seed) {
    trials_ = trials;
    now_ = 0;
    running_.assign((trials.size() + 63) / 64, 0);
    running_begin_ = running_end_ = 0;
    alarms_.assign(64 * running_.size(), kNever);
    earliest_in_word_.assign(running_.size(), kNever);
    earliest_ = kNever;
    first_fixed_.clear();
    fixed_.clear();
    clocks_.resize(trials.size());
    for (lanes::Lane lane = 0; lane < trials.size(); ++lane) {
        Trial& trial = trials[lane];
        trial.result.faults.clear();
        trial.result.coins.clear();
        trial.result.forced_probability = 0;
        clocks_[lane] = {.random = Random(mix(seed, trial.result.shot)),
                         .coin_seed = mix(~seed, trial.result.shot)};
        draw_next_fault(lane);
        for (std::int32_t index = 0; const Fault& fault : trial.fixed) {
            std::int32_t& first = first_fixed_.try_emplace(fault.position, -1).first->second;
            fixed_.push_back({lane, index++, std::exchange(first, static_cast<std::int32_t>(fixed_.size()))});
        }
    }
}

void FaultPlacer::draw_next_fault(lanes::Lane lane) {
    LaneClock& clock = clocks_[lane];
    const Trial& trial = trials_[lane];
    if (clock.times_used < trial.times.size()) {
        clock.next_fault = to_ticks(trial.times[clock.times_used++]);
    } else {
        clock.next_fault =
            std::max(clock.next_fault, to_ticks(trial.horizon)) + to_ticks(clock.random.exponential());
    }
}

void FaultPlacer::set_alarm(lanes::Lane lane) {
    // The factor keeps rounding from making an alarm late.
    alarms_[lane] = to_time(clocks_[lane].next_fault + clocks_[lane].lag) * (1 - 1e-15);
    earliest_in_word_[lane / 64] = std::min(earliest_in_word_[lane / 64], alarms_[lane]);
    earliest_ = std::min(earliest_, alarms_[lane]);
}

/// Pauses the clocks of the lanes that have left the mask, and restarts those of the lanes that have joined
/// it.
void FaultPlacer::follow(const lanes::Mask& mask) {
    if (mask.begin == running_begin_ && mask.end == running_end_ &&
        std::equal(mask.data() + mask.begin, mask.data() + mask.end, running_.data() + mask.begin))
        return;
    for (std::uint32_t i = running_begin_; i < running_end_; ++i) {
        for (Word left = running_[i] & ~mask.word(i); left != 0; left &= left - 1) {
            const lanes::Lane lane = 64 * i + std::countr_zero(left);
            clocks_[lane].paused_at = now_;
            alarms_[lane] = kNever;
        }
        running_[i] &= mask.word(i);
    }
    for (std::uint32_t i = mask.begin; i < mask.end; ++i) {
        for (Word joined = mask.word(i) & ~running_[i]; joined != 0; joined &= joined - 1) {
            const lanes::Lane lane = 64 * i + std::countr_zero(joined);
            clocks_[lane].lag += now_ - clocks_[lane].paused_at;
            set_alarm(lane);
        }
        running_[i] = mask.word(i);
    }
    running_begin_ = mask.begin;
    running_end_ = mask.end;
}

void FaultPlacer::strike(lanes::Lane lane, const Fault& fault, std::vector<Fault>& record) {
    LaneClock& clock = clocks_[lane];
    record.push_back(fault);
    if (std::exchange(clock.hit_site, sites_) != sites_) {
        clock.hit_index = hits_.size();
        hits_.push_back({lane, 0, &record == &trials_[lane].result.coins, nullptr});
    }
    // The exclusive or of uniform numbers is uniform, so a site's outcomes keep their odds under several
    // faults.
    hits_[clock.hit_index].choice ^= fault.choice;
    hits_[clock.hit_index].fault = &record.back();
}

/// Places the lane's faults that come before the end of the current site.
void FaultPlacer::place_due_faults(lanes::Lane lane, Word position, double hazard, Ticks end) {
    LaneClock& clock = clocks_[lane];
    for (; clock.next_fault + clock.lag < end; draw_next_fault(lane)) {
        const double fraction = to_time(clock.next_fault + clock.lag - now_) / hazard;
        strike(lane, {position, clock.random.choice(), {}, hazard, fraction, to_time(clock.next_fault), -1},
               trials_[lane].result.faults);
    }
    set_alarm(lane);
}

std::span<const FaultPlacer::Hit> FaultPlacer::at_site(Word position, double fault_probability,
                                                       double coin_probability, const lanes::Mask& mask) {
    hits_.clear();
    ++sites_;
    if (mask.empty()) return hits_;
    if (fault_probability > 0) place_faults(position, fault_probability, mask);
    if (coin_probability <= 0) return hits_;
    mask.for_each_lane([&](lanes::Lane lane) {
        Random random(mix(clocks_[lane].coin_seed, position));
        if (clocks_[lane].hit_site != sites_ && random.uniform() < coin_probability)
            strike(lane, {position, random.choice(), {}}, trials_[lane].result.coins);
    });
    return hits_;
}

void FaultPlacer::place_faults(Word position, double probability, const lanes::Mask& mask) {
    follow(mask);
    const double hazard = -std::log1p(-probability);
    if (const auto found = first_fixed_.find(position); found != first_fixed_.end()) {
        for (std::int32_t next = found->second; next >= 0; next = fixed_[next].next) {
            const lanes::Lane lane = fixed_[next].lane;
            if (!mask.contains(lane)) continue;
            const Fault& wanted = trials_[lane].fixed[fixed_[next].index];
            const double time = to_time(now_ - clocks_[lane].lag) + wanted.fraction * hazard;
            strike(lane, {position, wanted.choice, {}, hazard, wanted.fraction, time, fixed_[next].index},
                   trials_[lane].result.faults);
        }
    }
    const Ticks end = now_ + to_ticks(hazard);
    if (const double limit = to_time(end); earliest_ <= limit) {
        earliest_ = kNever;
        for (std::uint32_t i = mask.begin; i < mask.end; ++i) {
            if (earliest_in_word_[i] <= limit) {
                double earliest = kNever;
                for (Word left = running_[i]; left != 0; left &= left - 1) {
                    const lanes::Lane lane = 64 * i + std::countr_zero(left);
                    if (alarms_[lane] <= limit) place_due_faults(lane, position, hazard, end);
                    earliest = std::min(earliest, alarms_[lane]);
                }
                earliest_in_word_[i] = earliest;
            }
            earliest_ = std::min(earliest_, earliest_in_word_[i]);
        }
    }
    now_ = end;
}

void FaultPlacer::finish() {
    for (lanes::Lane lane = 0; lane < trials_.size(); ++lane) {
        const bool is_running = (running_[lane / 64] >> lane % 64 & 1) != 0;
        trials_[lane].result.length =
            to_time((is_running ? now_ : clocks_[lane].paused_at) - clocks_[lane].lag);
    }
}

}  // namespace hugrun::estimation
