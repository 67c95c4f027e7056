#include "runtime/analysis/estimate/splitting.hpp"

#include <algorithm>
#include <numeric>

namespace hugrun::estimation {
namespace {

constexpr std::size_t kPopulations = 32;
constexpr std::size_t kSmallestPopulation = 16;
constexpr std::size_t kLargestPopulation = 2048;

/// Sampling a failure at the start then costs about as much as following it to the end.
constexpr double kEnoughFailures = 32;
constexpr double kFewestFailures = 4;

/// From one level to the next, the logarithms of the weights have this standard deviation, but the noise
/// falls by at most this factor. A population in which all shots have as many faults then has time to find
/// fewer.
constexpr double kWeightSpread = 0.5;
constexpr double kLargestFall = 2;
constexpr int kStepsPerLevel = 12;

double faults_before(const TrialResult& shot, double time) {
    return static_cast<double>(
        std::ranges::count_if(shot.faults, [&](const Fault& each) { return each.time < time; }));
}

}  // namespace

void Splitting::draw_at(double strength, Trial& trial) {
    trial.reset(horizon_);
    random_.add_points(strength, 0, horizon_, trial.times);
}

bool Splitting::find_start(std::size_t shots) {
    // No code corrects this many faults, unless it is so large that it usually has a good share of them.
    const double strongest = std::max(512 / usual_path_, 32.0);
    double most_failures = 0;
    for (double strength = std::max(1.0, 0.5 / horizon_);
         strength < strongest && most_failures < kEnoughFailures;) {
        double failures = 0;
        std::size_t discards = 0;
        for (std::size_t done = 0; done < shots; done += trials_.size()) {
            trials_.resize(std::min(shots - done, Sampler::kBatch));
            for (Trial& trial : trials_) draw_at(strength, trial);
            sampler_.run(trials_);
            for (const Trial& trial : trials_) {
                failures += trial.result.verdict == Verdict::Failed ? 1 : 0;
                discards += trial.result.verdict == Verdict::Discarded ? 1 : 0;
            }
        }
        if (failures > most_failures) {
            most_failures = failures;
            first_strength_ = strength;
            first_rate_ = failures / static_cast<double>(shots);
        }
        if (discards == shots) break;
        strength *= failures > 0 ? 1.25 : 1.6;
    }
    return most_failures >= kFewestFailures;
}

/// Samples failures at the start, and returns each population's estimate of their rate. A population that has
/// none estimates 0, which keeps the mean unbiased.
std::vector<double> Splitting::start_populations(std::size_t size) {
    const auto tries = static_cast<std::size_t>(static_cast<double>(size) / first_rate_);
    std::vector<std::vector<TrialResult>> found(kPopulations);
    for (std::size_t done = 0; done < tries * kPopulations; done += trials_.size()) {
        trials_.resize(std::min(tries * kPopulations - done, Sampler::kBatch));
        for (Trial& trial : trials_) draw_at(first_strength_, trial);
        sampler_.run(trials_);
        for (std::size_t i = 0; i < trials_.size(); ++i) {
            if (trials_[i].result.verdict == Verdict::Failed)
                found[(done + i) % kPopulations].push_back(trials_[i].result);
        }
    }
    std::vector<double> estimates;
    shots_.clear();
    double all_failures = 0;
    for (const std::vector<TrialResult>& failures : found) {
        const auto count = static_cast<double>(failures.size());
        estimates.push_back(count / static_cast<double>(tries));
        all_failures += count;
        const double offset = random_.uniform();
        for (std::size_t i = 0; i < size; ++i) {
            const auto pick = static_cast<std::size_t>((static_cast<double>(i) + offset) * count /
                                                       static_cast<double>(size));
            shots_.push_back(pick < failures.size() ? failures[pick] : TrialResult());
        }
    }
    first_rate_ = std::max(all_failures, 1.0) / static_cast<double>(tries * kPopulations);
    return estimates;
}

double Splitting::next_strength(double strength) const {
    // This is the derivative of a shot's log-likelihood by the logarithm of the strength.
    double sum = 0;
    double squares = 0;
    for (const TrialResult& shot : shots_) {
        const double slope = faults_before(shot, horizon_) - strength * std::min(shot.length, horizon_);
        sum += slope;
        squares += slope * slope;
    }
    const auto count = static_cast<double>(shots_.size());
    const double deviation = std::sqrt(std::max(squares / count - sum * sum / count / count, 1e-6));
    return std::max(1.0, strength / std::min(std::exp(kWeightSpread / deviation), kLargestFall));
}

/// Multiplies each population's estimate by its mean weight, and resamples it systematically.
void Splitting::resample(double from, double to, std::span<double> estimates) {
    const std::size_t size = population_size_;
    std::vector<TrialResult> copies(size);
    std::vector<double> cumulative(size);
    for (std::size_t index = 0; index < estimates.size(); ++index) {
        const std::span population = std::span(shots_).subspan(index * size, size);
        double sum = 0;
        for (std::size_t i = 0; i < size; ++i) {
            const TrialResult& shot = population[i];
            cumulative[i] = sum += std::exp(faults_before(shot, horizon_) * std::log(to / from) +
                                            (from - to) * std::min(shot.length, horizon_));
        }
        const double mean = sum / static_cast<double>(size);
        estimates[index] *= mean;
        const double offset = random_.uniform();
        for (std::size_t i = 0, pick = 0; i < size; ++i) {
            while (pick + 1 < size && cumulative[pick] < (static_cast<double>(i) + offset) * mean) ++pick;
            copies[i] = population[pick];
        }
        std::ranges::swap_ranges(copies, population);
    }
}

double Splitting::Move::share_at(double time) const {
    const double periods = time / period + phase;
    return periods - std::floor(periods) < width ? share : 0;
}

double Splitting::Move::share_before(double time) const {
    const auto covered = [&](double periods) {
        return std::floor(periods) * width + std::min(periods - std::floor(periods), width);
    };
    return share * period * (covered(time / period + phase) - covered(phase));
}

/// Makes the trial a shot like the given one. The kind of move must not depend on that shot.
Splitting::Move Splitting::propose(const TrialResult& from, double strength, Trial& trial) {
    trial.reset(horizon_);
    for (const Fault& fault : from.faults) {
        if (fault.time < horizon_) trial.fixed.push_back(fault);
    }
    const auto log_uniform = [&](double least, double most) {
        return least * std::pow(most / least, random_.uniform());
    };
    Move move{.period = log_uniform(usual_path_, horizon_)};

    // In weak noise, most faults are needed for the failure and few can be added. But a fault that is close
    // in time to one of them often does the same harm.
    if (random_.uniform() < 0.2 + 0.6 / (1 + strength * usual_path_)) {
        if (trial.fixed.empty()) return move;
        const auto moved =
            trial.fixed.begin() + static_cast<std::ptrdiff_t>(random_.bits() % trial.fixed.size());
        const double distance = move.period * log_uniform(1e-3, 1);
        const double time = std::abs(moved->time + (random_.uniform() < 0.5 ? distance : -distance));
        if (time >= horizon_) return move;
        trial.times.push_back(time);
        trial.fixed.erase(moved);
        return move;
    }

    // The faults that a failure needs are often close in time, and a region that misses them renews all the
    // rest.
    const bool is_scattered = random_.uniform() < 0.3;
    const double size = log_uniform(0.1, 0.7);
    move.phase = random_.uniform();
    move.width = is_scattered ? 1 : size;
    move.share = is_scattered ? size / 2 : 1;
    std::erase_if(trial.fixed,
                  [&](const Fault& fault) { return random_.uniform() < move.share_at(fault.time); });
    for (int periods = 0; (periods - move.phase) * move.period < horizon_; ++periods) {
        const double start = periods - move.phase;
        random_.add_points(strength * move.share, std::max(0.0, start * move.period),
                           std::min(horizon_, (start + move.width) * move.period), trial.times);
    }
    return move;
}

/// Returns the ratio of Metropolis and Hastings. It is 1 for a trial that fails, unless its path has changed.
double Splitting::acceptance(const TrialResult& from, const Move& move, const Trial& trial,
                             double strength) const {
    const TrialResult& to = trial.result;
    if (to.verdict != Verdict::Failed) return 0;
    double ratio = 1;
    std::size_t kept = 0;
    for (const Fault& fault : to.faults) {
        if (fault.fixed_index < 0 || fault.time >= horizon_) continue;
        const Fault& before = trial.fixed[fault.fixed_index];
        ratio *= fault.hazard / before.hazard;
        if (fault.time != before.time)
            ratio *= (1 - move.share_at(fault.time)) / (1 - move.share_at(before.time));
        ++kept;
    }
    // No move leads back if a fault that was to stay, or one that was shifted, is no longer on the path.
    const bool is_shift = move.share == 0;
    if (kept < trial.fixed.size() ||
        (is_shift && faults_before(to, horizon_) != faults_before(from, horizon_)))
        return 0;
    if (to.length == from.length) return ratio;
    const auto unrenewed = [&](const TrialResult& shot) {
        const double length = std::min(shot.length, horizon_);
        return length - move.share_before(length);
    };
    return ratio * std::exp(strength * (unrenewed(from) - unrenewed(to)));
}

void Splitting::step(double strength) {
    trials_.resize(shots_.size());
    std::vector<Move> moves;
    moves.reserve(shots_.size());
    for (std::size_t i = 0; i < shots_.size(); ++i) moves.push_back(propose(shots_[i], strength, trials_[i]));
    sampler_.run(trials_);
    for (std::size_t i = 0; i < shots_.size(); ++i) {
        if (random_.uniform() < acceptance(shots_[i], moves[i], trials_[i], strength))
            std::swap(shots_[i], trials_[i].result);
    }
}

void Splitting::advance(double relative_error) {
    std::size_t size = kSmallestPopulation;
    if (rounds_ > 0) {
        // Aiming a little too high means that the estimate seldom stops just because its spread happens to be
        // low.
        const double have = std::transform_reduce(replicates_.begin(), replicates_.end(), 0.0, std::plus(),
                                                  [](const Replicate& each) { return each.size; });
        const double needed =
            1.5 * have * std::pow(interval().relative_error / relative_error, 2) - (rounds_ > 1 ? have : 0);
        const std::size_t least = std::max(2 * kSmallestPopulation, population_size_ / 2);
        const std::size_t most = std::min(8 * population_size_, kLargestPopulation);
        size = std::clamp(static_cast<std::size_t>(std::clamp(needed / kPopulations, 0.0, 1e9)), least, most);
    }
    population_size_ = size;
    std::vector<double> estimates = start_populations(size);
    for (double strength = first_strength_; strength > 1;) {
        const double weaker = next_strength(strength);
        resample(strength, weaker, estimates);
        strength = weaker;
        for (int i = 0; i < kStepsPerLevel && strength > 1; ++i) step(strength);
    }
    if (++rounds_ == 2) replicates_.clear();
    for (const double estimate : estimates) replicates_.push_back({estimate, static_cast<double>(size)});
}

}  // namespace hugrun::estimation
