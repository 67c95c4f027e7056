#include "runtime/analysis/estimate/fault_counts.hpp"

#include <algorithm>
#include <numeric>

namespace hugrun::estimation {
namespace {

/// The first window is empty, so its one stratum is direct sampling. The second has the usual length.
constexpr std::size_t kUsualWindow = 1;
constexpr double kLongestWindow = 4 * FaultCounts::kLongestUsualPath;

/// Every stratum that could matter gets at least this many shots.
constexpr double kLeastShots = 256;
/// The search for a first failure tries up to this many faults more than are usual.
constexpr double kSearchedFaults = 10;

/// These limit the unseen weight and the strata that were never sampled, as shares of the standard error.
constexpr double kUnseenShare = 0.3;
constexpr double kUnopenedShare = 0.05;

/// Bounding the failures of shots with too few faults would take about as many shots as direct sampling does.
/// So a number of faults is *cleared*, and taken never to fail, once this many shots with it have passed and
/// each combination of so many faults has been tried about this often.
constexpr double kShotsToClear = 1 << 18;
constexpr double kTriesToClear = 64;

double poisson(std::size_t count, double mean) {
    double probability = std::exp(-mean);
    for (std::size_t i = 1; i <= count; ++i) probability *= mean / static_cast<double>(i);
    return probability;
}

/// Returns the probability of this count or a higher one.
double poisson_tail(std::size_t count, double mean) {
    double sum = 0;
    double term = poisson(count, mean);
    while (term > 1e-6 * sum) {
        sum += term;
        term *= mean / static_cast<double>(++count);
    }
    return sum;
}

double total(std::span<const double> numbers) { return std::accumulate(numbers.begin(), numbers.end(), 0.0); }

}  // namespace

FaultCounts::FaultCounts(Sampler& sampler, Random& random, double usual_path)
    : sampler_(sampler), random_(random), windows_{{0, {0}}, {usual_path, {}}}, strata_{{0, 0, 1}} {}

/// Adds windows for the paths that have been seen, and the strata of each that are not too unlikely.
void FaultCounts::open_strata(double least_probability) {
    while (windows_.back().length * 1.01 < std::min(longest_path_, kLongestWindow)) {
        const double last = windows_.back().length;
        windows_.push_back({std::clamp(longest_path_, 1.5 * last, 3 * last), {}});
    }
    for (std::size_t index = kUsualWindow; index < windows_.size(); ++index) {
        auto& [length, strata] = windows_[index];
        const auto is_wanted = [&, length = length](std::size_t faults) {
            if (!is_searching()) return poisson_tail(faults, length) > least_probability;
            return static_cast<double>(faults) <= length + 3 * std::sqrt(length) + kSearchedFaults;
        };
        while (is_wanted(strata.size())) {
            strata_.push_back({index, strata.size(), poisson(strata.size(), length)});
            strata.push_back(strata_.size() - 1);
        }
    }
}

void FaultCounts::sample(const Plan& plan) {
    std::vector<std::size_t> batch;
    const auto run_batch = [&] {
        trials_.resize(std::max(trials_.size(), batch.size()));
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const Stratum& stratum = strata_[batch[i]];
            Trial& trial = trials_[i];
            trial.reset(windows_[stratum.window].length);
            while (trial.times.size() < stratum.faults)
                trial.times.push_back(random_.uniform() * trial.horizon);
            std::ranges::sort(trial.times);
        }
        sampler_.run(std::span(trials_).first(batch.size()));
        for (std::size_t i = 0; i < batch.size(); ++i) record(batch[i], trials_[i].result);
        batch.clear();
    };
    for (std::size_t index = 0; index < plan.size(); ++index) {
        for (auto left = static_cast<std::int64_t>(std::ceil(plan[index] - strata_[index].shots)); left > 0;
             --left) {
            batch.push_back(index);
            if (batch.size() == Sampler::kBatch) run_batch();
        }
    }
    if (!batch.empty()) run_batch();
}

void FaultCounts::record(std::size_t stratum, const TrialResult& result) {
    const std::size_t faults = result.faults.size();
    ++shots_;
    ++strata_[stratum].shots;
    if (faults >= shots_by_faults_.size()) shots_by_faults_.resize(faults + 1);
    ++shots_by_faults_[faults];
    longest_path_ = std::max(longest_path_, result.length);
    const auto new_record = [&] {
        Record made{stratum, result.length, {}};
        for (const Fault& fault : result.faults) made.times.push_back(fault.time);
        return made;
    };
    if (result.verdict == Verdict::Failed) {
        failures_.push_back(new_record());
        fewest_failing_ = std::min(fewest_failing_, faults);
    }
    // The exponent and one binary digit of the length are kept.
    Word kind = mix(from_real(result.length) >> 51, faults);
    for (const Window& window : std::span(windows_).subspan(kUsualWindow))
        kind = mix(kind, std::ranges::count_if(result.faults,
                                               [&](const Fault& each) { return each.time < window.length; }));
    if (!kinds_.contains(kind)) kinds_.emplace(kind, new_record());
}

std::vector<FaultCounts::Boost> FaultCounts::boosts_of(const Record& record) const {
    std::vector<Boost> boosts;
    for (const Window& window : windows_) {
        std::size_t faults =
            std::ranges::count_if(record.times, [&](double time) { return time < window.length; });
        // A stratum with more faults gives this shot too, if the others fall after the end of its path.
        const double rest = std::max(0.0, window.length - record.length);
        double chance = std::exp(-rest);
        for (double late = 1; faults < window.strata.size() && chance > 0; ++faults) {
            const std::size_t stratum = window.strata[faults];
            boosts.push_back({stratum, chance / strata_[stratum].probability});
            chance *= rest / late++;
        }
    }
    return boosts;
}

double FaultCounts::weight_under(const Plan& plan, std::span<const Boost> boosts) {
    double expected = 0;
    for (const Boost& boost : boosts) expected += plan[boost.stratum] * boost.factor;
    return 1 / expected;
}

FaultCounts::Plan FaultCounts::shots_so_far() const {
    Plan plan;
    for (const Stratum& stratum : strata_) plan.push_back(stratum.shots);
    return plan;
}

/// Returns the weight at which every combination of so many faults has been tried often enough, or 0 if that
/// number cannot be cleared.
double FaultCounts::weight_to_clear(std::size_t faults) const {
    if (faults >= fewest_failing_ || sampler_.may_fail_without_faults()) return 0;
    // The estimator checks that no shot fails without faults. If single faults are cleared, it also tries
    // each one that it has seen before it ends.
    if (faults == 0 || (faults == 1 && is_screened_)) return kNever;
    return std::pow(sampler_.rarest_fault(), static_cast<double>(faults)) / kTriesToClear;
}

std::size_t FaultCounts::fewest_faults() const {
    if (weight_to_clear(0) == 0) return 0;
    std::size_t fewest = 1;
    while (fewest < std::min(shots_by_faults_.size(), fewest_failing_) &&
           shots_by_faults_[fewest] >= kShotsToClear)
        ++fewest;
    const Plan plan = shots_so_far();
    for (const auto& [kind, record] : kinds_) {
        const std::size_t faults = record.times.size();
        if (faults < fewest && weight_under(plan, boosts_of(record)) > weight_to_clear(faults))
            fewest = faults;
    }
    return fewest;
}

double FaultCounts::unseen_weight() const {
    const Plan plan = shots_so_far();
    const std::size_t fewest = fewest_faults();
    double weight = 0;
    for (const auto& [kind, record] : kinds_) {
        if (record.times.size() >= fewest) weight = std::max(weight, weight_under(plan, boosts_of(record)));
    }
    return weight;
}

/// The usual window's strata cover all shots. Returns the probability of those that have never been sampled.
double FaultCounts::unopened_probability() const {
    const Window& window = windows_[kUsualWindow];
    double probability = poisson_tail(window.strata.size(), window.length);
    for (const std::size_t stratum : window.strata) {
        if (strata_[stratum].shots == 0) probability += strata_[stratum].probability;
    }
    return probability;
}

Interval FaultCounts::interval() const {
    const Plan plan = shots_so_far();
    std::vector<double> sums(strata_.size());
    double variance = 0;
    for (const Record& failure : failures_) {
        const double weight = weight_under(plan, boosts_of(failure));
        sums[failure.stratum] += weight;
        variance += weight * weight;
    }
    for (std::size_t i = 0; i < sums.size(); ++i) {
        if (sums[i] > 0) variance -= sums[i] * sums[i] / (plan[i] + 1);
    }
    Interval interval = weighted_sum(total(sums), variance, unseen_weight());
    interval.high = std::min(1.0, interval.high + unopened_probability());
    return interval;
}

/// Until a shot fails, all numbers of faults get the same effort.
FaultCounts::Plan FaultCounts::plan_search() const {
    Plan plan;
    for (const Stratum& stratum : strata_)
        plan.push_back(
            std::max(stratum.faults > 0 || weight_to_clear(0) == 0 ? 2 * stratum.shots : 0, kLeastShots));
    return plan;
}

/// Adds shots until each kind of shot has at most this weight, or is cleared.
void FaultCounts::plan_for_unseen(double most_weight, Plan& plan) const {
    const Window& usual = windows_[kUsualWindow];
    // These numbers of faults take fewer shots to clear than to bound.
    std::size_t cleared = weight_to_clear(0) > 0 ? 1 : 0;
    while (cleared > 0 && cleared < usual.strata.size() && weight_to_clear(cleared) > most_weight &&
           strata_[usual.strata[cleared]].probability > most_weight * kShotsToClear) {
        const double missing =
            kShotsToClear - (cleared < shots_by_faults_.size() ? shots_by_faults_[cleared] : 0);
        if (missing > 0) plan[usual.strata[cleared]] += std::max(missing, kLeastShots);
        ++cleared;
    }
    cleared = std::max(cleared, fewest_faults());
    for (const auto& [kind, record] : kinds_) {
        const std::size_t faults = record.times.size();
        const double wanted = faults < cleared ? weight_to_clear(faults) : most_weight;
        const std::vector<Boost> boosts = boosts_of(record);
        const double weight = weight_under(plan, boosts);
        if (weight <= wanted) continue;
        const Boost& best = *std::ranges::max_element(boosts, {}, &Boost::factor);
        plan[best.stratum] += (1.1 / wanted - 1 / weight) / best.factor;
    }
}

/// Adds shots, each time to the stratum in which they help most, until the variance is this share of what it
/// is.
void FaultCounts::plan_for_variance(double share, Plan& plan) const {
    constexpr std::size_t kMostConsidered = 4096;
    const Plan now = shots_so_far();
    struct Failure {
        /// This is the probability of the failing shots that it stands for.
        double probability;
        std::vector<Boost> boosts;
    };
    std::vector<Failure> failures;
    double goal = 0;
    for (std::size_t i = 0; i < failures_.size(); i += failures_.size() / kMostConsidered + 1) {
        std::vector<Boost> boosts = boosts_of(failures_[i]);
        const double weight = weight_under(now, boosts);
        goal += share * weight * weight;
        failures.push_back({weight, std::move(boosts)});
    }
    for (;;) {
        double variance = 0;
        std::vector<double> gains(plan.size());
        for (const auto& [probability, boosts] : failures) {
            const double weight = weight_under(plan, boosts);
            variance += probability * weight;
            for (const Boost& boost : boosts)
                gains[boost.stratum] += probability * weight * (weight * boost.factor);
        }
        if (variance <= goal) return;
        double& best = plan[std::ranges::max_element(gains) - gains.begin()];
        best += std::max(best / 8, kLeastShots);
    }
}

FaultCounts::Plan FaultCounts::plan_for(double relative_error) const {
    const Interval now = interval();
    Plan plan = shots_so_far();
    for (double& shots : plan) shots = std::max(shots, kLeastShots);
    const double allowed = relative_error * (known_ + now.value);
    plan_for_unseen(kUnseenShare * allowed, plan);
    if (now.standard_error() > allowed)
        plan_for_variance(0.9 * std::pow(allowed / now.standard_error(), 2), plan);
    return plan;
}

double FaultCounts::shots_needed(double relative_error) const {
    if (is_searching()) return kNever;
    const double planned = total(plan_for(relative_error)) - static_cast<double>(shots_);
    const bool is_covered = unopened_probability() <= kUnopenedShare * error_allowed(relative_error) &&
                            windows_.back().length * 1.01 >= std::min(longest_path_, kLongestWindow);
    return is_covered ? planned : planned + kLeastShots;
}

void FaultCounts::advance(double relative_error) {
    open_strata(kUnopenedShare * error_allowed(relative_error) / 2);
    if (is_searching()) return sample(plan_search());
    // An early estimate may be far too low, and ask for far too many shots. So no stratum grows all at once.
    Plan plan = plan_for(relative_error);
    for (std::size_t i = 0; i < plan.size(); ++i)
        plan[i] = std::min(plan[i], 3 * strata_[i].shots + 8 * kLeastShots);
    sample(plan);
}

}  // namespace hugrun::estimation
