#include "runtime/analysis/estimate/single_faults.hpp"

#include <algorithm>

namespace hugrun::estimation {
namespace {

void force(const PossibleFault& fault, double horizon, Trial& trial) {
    trial.reset(horizon);
    trial.fixed.push_back({.position = fault.position});
    trial.forced = fault.fault;
}

}  // namespace

bool SingleFaults::screen(std::span<const PossibleFault> faults) {
    // Whether a fault does harm may depend on the outcomes of measurements.
    const std::size_t tries = std::clamp<std::size_t>((1 << 18) / (faults.size() + 1), 2, 1024);
    std::vector<Trial> trials;
    for (std::size_t done = 0; done < tries * faults.size(); done += trials.size()) {
        trials.resize(std::min(tries * faults.size() - done, Sampler::kBatch));
        for (std::size_t i = 0; i < trials.size(); ++i) force(faults[(done + i) / tries], kNever, trials[i]);
        sampler_.run(trials);
        for (std::size_t i = 0; i < trials.size(); ++i) {
            const PossibleFault& fault = faults[(done + i) / tries];
            const bool has_failed =
                trials[i].result.verdict == Verdict::Failed && !trials[i].result.faults.empty();
            if (has_failed && is_harmful_.emplace(fault.position, fault.fault).second)
                harmful_.push_back(fault);
        }
    }
    return !harmful_.empty();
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
