#include "runtime/analysis/estimate/estimator.hpp"

#include <algorithm>
#include <utility>

#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "runtime/analysis/estimate/fault_counts.hpp"
#include "runtime/analysis/estimate/single_faults.hpp"
#include "runtime/analysis/estimate/splitting.hpp"
#include "runtime/analysis/event_names.hpp"
#include "runtime/base/stopped.hpp"

namespace hugrun::estimation {
namespace {

// Under `Auto`, these are the shots that each method is given to show what it can do.
constexpr std::uint64_t kFirstShots = 1024;
constexpr std::uint64_t kDirectTrial = 16'384;
constexpr std::uint64_t kFaultCountTrial = 131'072;
constexpr std::uint64_t kSplittingTrial = 4096;

/// Sampling by the number of faults assumes less than splitting does. So it is preferred if it takes up to
/// this many shots for a relative error of 0.1, although splitting often takes fewer.
constexpr double kAffordableShots = 1e7;

/// The share of shots that are kept may have this part of the relative error, and so may the failures that
/// single faults cause.
constexpr double kSideShare = 0.25;

struct OutOfShots {};

/// Stands between the methods and the program. It numbers and counts the shots, and looks at all their
/// results.
class Estimator final : Sampler {
  public:
    Estimator(ListingSampler& noisy, Sampler& noiseless, const EstimateOptions& options, Word seed)
        : noisy_(noisy),
          noiseless_(noiseless),
          options_(options),
          // Intervals from few failures are not to be trusted, however little precision is wanted.
          goal_(std::min(options.relative_error, 0.25)),
          effort_(std::max(1.0, std::pow(0.1 / goal_, 2))),
          max_shots_(options.max_shots.value_or(static_cast<std::uint64_t>(std::round(1e8 * effort_)))),
          random_(mix(seed, 0x657374696d617465)) {
        estimate_.seed = seed;
    }

    Estimate finish() {
        try {
            choose_and_run();
        } catch (const Stopped&) {
            estimate_.not_converged = "it was stopped";
        } catch (const OutOfShots&) {
            estimate_.not_converged =
                fmt::format("it would need more than the limit of {}", counted(max_shots_, "shot"));
        }
        if (!estimate_.not_converged.empty() && needs_screening_)
            allow_for_single_faults(single_faults_.untried_probability(noisy_.seen_sites()));
        if (estimate_.example) limit_fewest_faults(example_faults_);
        if (!estimate_.not_converged.empty() && !estimate_.example)
            estimate_.not_converged += ", and no shot has failed";
        return estimate_;
    }

  private:
    void require_shots(std::size_t count) const {
        if (count > max_shots_ - estimate_.shots) throw OutOfShots();
    }

    void run(std::span<Trial> trials) override {
        require_shots(trials.size());
        for (std::uint64_t shot = estimate_.shots; Trial & trial : trials) trial.result.shot = shot++;
        noisy_.run(trials);
        note_results(trials);
    }

    void replay(std::span<Trial> trials) override {
        require_shots(trials.size());
        noisy_.replay(trials);
        note_results(trials);
    }

    void note_results(std::span<Trial> trials) {
        estimate_.shots += trials.size();
        for (Trial& trial : trials) {
            if (trial.result.verdict != Verdict::Failed) continue;
            note_failure(trial.result);
            if (hides_single_faults_ && single_faults_.harmful_in(trial.result) > 0)
                trial.result.verdict = Verdict::Passed;
        }
        if (options_.progress) options_.progress(estimate_);
    }

    double rarest_fault() const override { return noisy_.rarest_fault(); }
    bool may_fail_without_faults() const override {
        return has_failed_without_faults_ || noisy_.may_fail_without_faults();
    }

    void note_failure(const TrialResult& failure) {
        if (failure.faults.empty() && !has_failed_without_faults_) {
            require_noise_as_cause(failure);
            has_failed_without_faults_ = true;
        }
        if (estimate_.example && failure.faults.size() >= example_faults_) return;
        example_faults_ = failure.faults.size();
        FailingShot& example = estimate_.example.emplace(FailingShot{failure.shot, {}});
        for (const auto* faults : {&failure.faults, &failure.coins}) {
            for (const Fault& fault : *faults) {
                if (!fault.effect) continue;
                const auto& [what, source, is_on_pair] = *fault.effect;
                const quantum::Site site{.source = source, .qubits = {0, is_on_pair ? 1 : quantum::kNoQubit}};
                example.faults.push_back({fault.position, analysis::name_of(site, what)});
            }
        }
    }

    /// Throws `Error` if the same shot also fails with no noise at all.
    void require_noise_as_cause(const TrialResult& failure) {
        Trial trial{.horizon = kNever, .result = {.shot = failure.shot}};
        noiseless_.run({&trial, 1});
        if (trial.result.verdict != Verdict::Failed) return;
        fail(Code::InvalidOption,
             "the program fails without noise: with no faults, shot {} of seed {} outputs something other "
             "than zeros with the tag {}",
             failure.shot, estimate_.seed,
             separated_by(" or ", options_.tags, [](const std::string& tag) { return printable(tag); }));
    }

    /// Runs shots that have no fault before this time, and gives each result to `use`.
    template <class Use>
    void run_plain(std::uint64_t shots, double horizon, const Use& use) {
        if (estimate_.shots == max_shots_) throw OutOfShots();
        for (shots = std::min(shots, max_shots_ - estimate_.shots); shots > 0; shots -= trials_.size()) {
            trials_.resize(std::min<std::uint64_t>(shots, kBatch));
            for (Trial& trial : trials_) trial.reset(horizon);
            run(trials_);
            for (const Trial& trial : trials_) use(trial.result);
        }
    }

    /// Measures the paths of shots without faults. Throws `Error` if they meet no noise.
    void survey() {
        constexpr std::uint64_t kMostShots = 65'536;
        std::vector<double> lengths;
        bool has_other_noise = may_fail_without_faults();
        // The noise may all be in a rare branch.
        do {
            if (estimate_.shots >= kMostShots) {
                fail(Code::InvalidOption,
                     "the program has no noise, so no shot can fail; give it a noise model, or channels of "
                     "its own");
            }
            run_plain(std::min(kFirstShots, (max_shots_ + 1) / 2), kNever, [&](const TrialResult& result) {
                if (result.length > 0) lengths.push_back(result.length);
                has_other_noise |= !result.coins.empty();
            });
        } while (lengths.empty() && !has_other_noise);
        if (lengths.empty()) return;
        std::ranges::sort(lengths);
        usual_path_ = lengths[lengths.size() / 2];
        longest_path_ = lengths.back();
    }

    void sample_directly(std::uint64_t shots) {
        run_plain(shots, 0, [&](const TrialResult& result) {
            ++direct_shots_;
            direct_kept_ += result.verdict != Verdict::Discarded ? 1 : 0;
            direct_failures_ += result.verdict == Verdict::Failed ? 1 : 0;
            longest_path_ = std::max(longest_path_, result.length);
        });
        estimate_.discard_rate =
            static_cast<double>(direct_shots_ - direct_kept_) / static_cast<double>(direct_shots_);
        if (estimate_.method == EstimateMethod::Direct) publish(proportion(direct_failures_, direct_kept_));
        constexpr std::uint64_t kMostDiscards = 1 << 20;
        if (direct_kept_ == 0 && direct_shots_ >= kMostDiscards)
            fail(Code::InvalidOption,
                 "all of the first {} shots were discarded or exited, so there is no rate", direct_shots_);
    }

    /// Returns by how much to add to the direct shots so that a relative error falls to its goal.
    std::uint64_t more_direct_shots(double error, double goal) const {
        const double growth = std::clamp(std::pow(error / goal, 2) - 0.95, 0.05, 1.0);
        return std::max(kFirstShots, static_cast<std::uint64_t>(growth * static_cast<double>(direct_shots_)));
    }

    /// Samples directly until that converges, which it returns, or has had this many shots.
    bool converge_directly(std::uint64_t most_shots) {
        // A rate near 1 has a small relative error from the start, but its interval needs enough shots too.
        constexpr std::uint64_t kLeastFailures = 16;
        estimate_.method = EstimateMethod::Direct;
        estimate_.fewest_faults = 0;
        needs_screening_ = false;
        for (;;) {
            const double error = proportion(direct_failures_, direct_kept_).relative_error;
            if (error <= goal_ && direct_failures_ >= kLeastFailures) return true;
            if (direct_shots_ >= most_shots) return false;
            sample_directly(more_direct_shots(error, goal_));
        }
    }

    Interval kept() const { return proportion(direct_kept_, direct_shots_); }

    void publish(const Interval& rate) {
        estimate_.rate = rate.value;
        estimate_.low = rate.low;
        estimate_.high = rate.high;
        estimate_.relative_error =
            std::isfinite(rate.relative_error) ? std::optional(rate.relative_error) : std::nullopt;
    }

    /// Publishes the rate, given a method's probability that a shot fails.
    void publish_weighted(const Interval& failing) {
        publish(ratio(sum_of(failing, by_single_faults_), kept()));
    }

    /// Returns the relative error that is left for a method, after those of the other two terms of the rate.
    double goal_for_failures() const {
        const double of_single_faults = hides_single_faults_ ? by_single_faults_.relative_error : 0;
        return std::sqrt(goal_ * goal_ - std::pow(kept().relative_error, 2) - std::pow(of_single_faults, 2));
    }

    /// Samples by the number of faults until that converges, which it returns. It gives up once it has had
    /// `trial_shots` and expects to need more than `most_shots`.
    bool converge_by_counts(FaultCounts& counts, std::uint64_t trial_shots, double most_shots) {
        for (;;) {
            const double needed = counts.shots_needed(goal_for_failures());
            if (counts.shots() > 0) {
                estimate_.method = EstimateMethod::FaultCount;
                estimate_.fewest_faults = counts.fewest_faults();
                needs_screening_ = estimate_.fewest_faults > 1;
                if (hides_single_faults_) limit_fewest_faults(1);
                publish_weighted(counts.interval());
            }
            if (needed <= 0) return true;
            if (counts.shots() >= trial_shots && static_cast<double>(counts.shots()) + needed > most_shots)
                return false;
            counts.advance(goal_for_failures());
        }
    }

    void converge_by_splitting(Splitting& splitting) {
        for (double goal = goal_for_failures();
             !splitting.is_past_first_round() || splitting.interval().relative_error > goal;) {
            splitting.advance(goal);
            const Interval found = splitting.interval();
            if (found.value == 0) continue;
            goal = goal_for_failures() * (1 + by_single_faults_.value / found.value);
            estimate_.method = EstimateMethod::Splitting;
            estimate_.fewest_faults = may_fail_without_faults() ? 0 : 1;
            needs_screening_ = true;
            publish_weighted(found);
        }
    }

    void limit_fewest_faults(std::uint64_t most) {
        estimate_.fewest_faults = std::min(estimate_.fewest_faults, most);
    }

    /// Widens the published interval by the probability of single faults that it has wrongly ruled out, or
    /// may have.
    void allow_for_single_faults(double probability) {
        if (probability == 0) return;
        estimate_.high = std::min(1.0, estimate_.high + probability / kept().low);
        limit_fewest_faults(1);
    }

    /// Tries the faults of all the sites that have been seen. It estimates apart the failures that have a
    /// fault which is harmful on its own, and hides them from the other methods. Returns whether it found a
    /// new one.
    bool screen_single_faults() {
        const bool was_hiding = std::exchange(hides_single_faults_, false);
        bool has_found = false;
        // The shots of a screening may themselves reach new sites.
        for (std::vector<SeenSite> sites = noisy_.seen_sites(); single_faults_.untried_probability(sites) > 0;
             sites = noisy_.seen_sites()) {
            if (!single_faults_.screen(sites)) continue;
            has_found = true;
            if (needs_screening_) allow_for_single_faults(single_faults_.harmful_probability());
        }
        hides_single_faults_ = was_hiding && !has_found;
        if (!has_found) return false;
        by_single_faults_ = single_faults_.estimate(kSideShare * goal_);
        hides_single_faults_ = true;
        return true;
    }

    /// Splitting finds the failures that need no fault too seldom to be trusted with them.
    void require_suitable(EstimateMethod method) const {
        if (method != EstimateMethod::Splitting || !may_fail_without_faults()) return;
        fail(Code::InvalidOption,
             "splitting would miss the shots that fail without faults, as they can under coherent dephasing, "
             "Kraus operators, or a channel that strikes at least half the time; use the method auto");
    }

    void choose_and_run() {
        survey();
        const EstimateMethod method = options_.method;
        if (method == EstimateMethod::Direct || usual_path_ == 0) {
            converge_directly(UINT64_MAX);
            return;
        }
        require_suitable(method);
        if (method == EstimateMethod::Auto) {
            if (converge_directly(kDirectTrial)) return;
            // The rate is at least about one in a thousand.
            if (direct_failures_ >= 16 && converge_directly(UINT64_MAX)) return;
        }
        while (direct_shots_ < kDirectTrial || kept().relative_error > kSideShare * goal_)
            sample_directly(more_direct_shots(direct_shots_ < kDirectTrial ? kNever : kept().relative_error,
                                              kSideShare * goal_));
        run_weighted(method);
        if (!may_fail_without_faults()) {
            // Both methods take it that no shot fails without faults, so that is tested further.
            const std::uint64_t checks =
                std::min({estimate_.shots / 8, std::uint64_t{1} << 18, max_shots_ - estimate_.shots});
            if (checks > 0) run_plain(checks, kNever, [](const TrialResult&) {});
            if (may_fail_without_faults()) run_weighted(method);
        }
        while (needs_screening_ && screen_single_faults()) run_weighted(method);
    }

    void run_weighted(EstimateMethod method) {
        require_suitable(method);
        const bool is_auto = method == EstimateMethod::Auto;
        const bool can_count = usual_path_ <= FaultCounts::kLongestUsualPath;
        if (method == EstimateMethod::FaultCount && !can_count) {
            fail(Code::InvalidOption,
                 "a shot has about {:.0f} faults, which is too many to sample by their number; use splitting",
                 usual_path_);
        }
        std::optional<FaultCounts> counts;
        const auto start_counts = [&] { counts.emplace(static_cast<Sampler&>(*this), random_, usual_path_); };
        const auto try_counts = [&] {
            return can_count && method != EstimateMethod::Splitting &&
                   converge_by_counts(*counts, kFaultCountTrial, kAffordableShots * effort_);
        };
        start_counts();
        // If shots can fail without faults, no number of them is ruled out, and any fault may seem harmful.
        if (!hides_single_faults_ && !may_fail_without_faults()) {
            if (try_counts()) return;
            if (screen_single_faults()) start_counts();
        }
        counts->follow_screening(by_single_faults_.value);
        if (try_counts()) return;

        if (method == EstimateMethod::Splitting || (is_auto && !may_fail_without_faults())) {
            // Faults lead to paths that no other shot takes.
            if (can_count && counts->shots() == 0) counts->advance(goal_);
            Splitting splitting(*this, random_, usual_path_, std::max(longest_path_, counts->longest_path()));
            bool has_start = splitting.find_start(kSplittingTrial);
            for (std::size_t shots = 4 * kSplittingTrial; !has_start && !is_auto && !hides_single_faults_;
                 shots *= 4)
                has_start = splitting.find_start(shots);
            if (has_start) converge_by_splitting(splitting);
            // If the failures that were counted are more than splitting allows, it has missed their kind.
            if (has_start &&
                (!is_auto || counts->shots() == 0 || counts->interval().low <= splitting.interval().high))
                return;
        }
        if (can_count) {
            converge_by_counts(*counts, UINT64_MAX, kNever);
        } else {
            hides_single_faults_ = false;
            converge_directly(UINT64_MAX);
        }
    }

    ListingSampler& noisy_;
    Sampler& noiseless_;
    const EstimateOptions& options_;
    double goal_;
    /// The goal takes this many times the shots that a relative error of 0.1 does, or more.
    double effort_;
    std::uint64_t max_shots_;
    Random random_;
    std::vector<Trial> trials_;

    SingleFaults single_faults_{*this, random_};
    bool hides_single_faults_ = false;
    /// Whether the published interval holds only if every single fault has been tried.
    bool needs_screening_ = false;
    Interval by_single_faults_{.high = 0};

    Estimate estimate_;
    std::size_t example_faults_ = 0;
    bool has_failed_without_faults_ = false;
    double usual_path_ = 0;
    double longest_path_ = 0;
    std::uint64_t direct_shots_ = 0;
    std::uint64_t direct_kept_ = 0;
    std::uint64_t direct_failures_ = 0;
};

}  // namespace

Estimate estimate_with(ListingSampler& noisy, Sampler& noiseless, const EstimateOptions& options, Word seed) {
    return Estimator(noisy, noiseless, options, seed).finish();
}

}  // namespace hugrun::estimation
