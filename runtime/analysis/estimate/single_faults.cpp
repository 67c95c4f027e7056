#include "runtime/analysis/estimate/single_faults.hpp"

#include <algorithm>
#include <map>

namespace hugrun::estimation {
namespace {

void force(const PossibleFault& fault, double horizon, Trial& trial) {
    trial.reset(horizon);
    trial.fixed.push_back({.position = fault.position});
    trial.forced = fault.fault;
}

}  // namespace

std::vector<SingleFaults::Candidate> SingleFaults::untried(std::span<const SeenSite> sites) const {
    std::vector<Candidate> candidates;
    for (const SeenSite& site : sites) {
        for (const auto& [fault, probability] : site.channel.terms()) {
            if (!is_tried_.contains({site.position, fault}))
                candidates.push_back({{site.position, fault, probability}, &site});
        }
    }
    return candidates;
}

void SingleFaults::note(Candidate& candidate, const TrialResult& result) {
    if (result.forced_probability == 0) return;
    ++candidate.strikes;
    const PossibleFault& fault = candidate.fault;
    if (result.verdict == Verdict::Failed && is_harmful_.emplace(fault.position, fault.fault).second)
        harmful_.push_back(fault);
}

void SingleFaults::try_in_new_shots(std::span<Candidate> candidates, std::size_t tries) {
    std::vector<Trial> trials;
    for (std::size_t done = 0; done < tries * candidates.size(); done += trials.size()) {
        trials.resize(std::min(tries * candidates.size() - done, Sampler::kBatch));
        for (std::size_t i = 0; i < trials.size(); ++i)
            force(candidates[(done + i) / tries].fault, kNever, trials[i]);
        sampler_.run(trials);
        for (std::size_t i = 0; i < trials.size(); ++i)
            note(candidates[(done + i) / tries], trials[i].result);
    }
}

/// New shots seldom reach a site in a rare branch. So a fault that has struck too few of them is put into
/// copies of the shots that did reach it.
void SingleFaults::try_in_earlier_shots(std::span<Candidate> candidates, std::size_t tries) {
    std::map<std::uint64_t, std::vector<Candidate*>> by_shot;
    for (Candidate& candidate : candidates) {
        const std::vector<std::uint64_t>& shots = candidate.site->shots;
        for (std::size_t i = candidate.strikes; i < std::min(tries, shots.size()); ++i)
            by_shot[shots[i]].push_back(&candidate);
    }
    std::vector<Trial> trials;
    for (const auto& [shot, waiting] : by_shot) {
        for (std::size_t done = 0; done < waiting.size(); done += trials.size()) {
            trials.resize(std::min(waiting.size() - done, Sampler::kBatch));
            for (std::size_t i = 0; i < trials.size(); ++i) {
                force(waiting[done + i]->fault, kNever, trials[i]);
                trials[i].result.shot = shot;
            }
            sampler_.replay(trials);
            for (std::size_t i = 0; i < trials.size(); ++i) note(*waiting[done + i], trials[i].result);
        }
    }
}

bool SingleFaults::screen(std::span<const SeenSite> sites) {
    std::vector<Candidate> candidates = untried(sites);
    const std::size_t known = harmful_.size();
    // Whether a fault does harm may depend on the outcomes of measurements.
    const std::size_t tries = std::clamp<std::size_t>((1 << 18) / (candidates.size() + 1), 2, 1024);
    // Sites that turn up later are rare, and new shots would only find still rarer ones.
    if (is_tried_.empty()) try_in_new_shots(candidates, tries);
    try_in_earlier_shots(candidates, tries);
    for (const Candidate& each : candidates) is_tried_.emplace(each.fault.position, each.fault.fault);
    return harmful_.size() > known;
}

double SingleFaults::untried_probability(std::span<const SeenSite> sites) const {
    double total = 0;
    for (const Candidate& each : untried(sites)) total += each.fault.probability;
    return total;
}

double SingleFaults::harmful_probability() const {
    double total = 0;
    for (const PossibleFault& fault : harmful_) total += fault.probability;
    return total;
}

std::size_t SingleFaults::harmful_in(const TrialResult& shot) const {
    return std::ranges::count_if(shot.faults, [&](const Fault& fault) {
        return fault.effect && is_harmful_.contains({fault.position, fault.effect->fault});
    });
}

Interval SingleFaults::estimate(double relative_error) {
    std::vector<double> cumulative;
    double total = 0;
    for (const PossibleFault& fault : harmful_) cumulative.push_back(total += fault.probability);

    // Each shot is given one harmful fault, and has others at their true rate. A shot with several harmful
    // faults can come about in as many ways, so it counts for that much less.
    std::vector<Trial> trials(Sampler::kBatch);
    std::vector<double> listed(trials.size());
    double shots = 0;
    double sum = 0;
    double squares = 0;
    for (;;) {
        for (std::size_t i = 0; i < trials.size(); ++i) {
            const PossibleFault& fault =
                harmful_[std::ranges::lower_bound(cumulative, random_.uniform() * total) -
                         cumulative.begin()];
            force(fault, 0, trials[i]);
            listed[i] = fault.probability;
        }
        sampler_.run(trials);
        shots += static_cast<double>(trials.size());
        for (std::size_t i = 0; i < trials.size(); ++i) {
            const TrialResult& result = trials[i].result;
            if (result.verdict != Verdict::Failed || result.forced_probability == 0) continue;
            const double weight =
                total * result.forced_probability / listed[i] / static_cast<double>(harmful_in(result));
            sum += weight;
            squares += weight * weight;
        }
        const Interval found =
            weighted_sum(sum / shots, (squares - sum * sum / (shots + 1)) / shots / shots, total / shots);
        if (found.relative_error <= relative_error) return found;
    }
}

}  // namespace hugrun::estimation
