#include "runtime/analysis/fault_trials.hpp"

#include "extension/fail.hpp"

namespace hugrun::analysis {

using quantum::Channel;
using quantum::Pauli;

namespace {

/// Every trial of a program that is not Clifford runs a state vector, so a large one would take days.
void require_small_state(const quantum::Processor& processor) {
    constexpr unsigned kMostQubits = 20;
    if (processor.context().most_amplitudes <= std::size_t{1} << kMostQubits) return;
    fail(Code::LimitExceeded,
         "the faults are NOT covered, because the program is not Clifford and needs a vector of more than {} "
         "qubits; check a smaller part of it, or put Clifford gates in place of the others",
         kMostQubits);
}

}  // namespace

std::vector<std::array<Pauli, 2>> faults_of(const Channel& channel) {
    constexpr Pauli kPaulis[] = {Pauli::I, Pauli::X, Pauli::Y, Pauli::Z};
    std::vector<std::array<Pauli, 2>> faults;
    for (unsigned i = 1; i < 16; ++i) {
        const quantum::Fault fault{{kPaulis[i % 4], kPaulis[i / 4]}};
        if (channel.pauli_probabilities()[fault.pauli_code()] > 0) faults.push_back(fault.paulis);
    }
    return faults;
}

FaultTrials::FaultTrials(const vm::Environment& environment)
    : places(environment.executable), runner_(environment, pool_), results_(environment.executable) {
    runner_.processor().faults().twirl();
    runner_.processor().faults().script = this;
    // A loop with no gates in it has no sites to run out of.
    runner_.report_finished = [this](lanes::Lane /*finished*/) {
        if (++reports_ > most_reports_) fail(Code::LimitExceeded, "the shot does not seem to end");
    };
}

std::span<const FaultTrials::Strike> FaultTrials::strikes(const quantum::Site& site) {
    striking_.clear();
    require_small_state(runner_.processor());
    if (sites_left_-- == 0) fail(Code::LimitExceeded, "the shot does not seem to end");
    if (recorded_ != nullptr) {
        if (!site.is_implied)
            recorded_->push_back({site, records_places_ ? places.of(runner_.call_stack()) : 0});
    } else if (const auto found = pending_.find(site.position); found != pending_.end()) {
        std::erase_if(found->second, [&](const Strike& strike) {
            const bool is_here = runner_.lanes().active.contains(strike.lane);
            if (is_here) striking_.push_back(strike);
            return is_here;
        });
    }
    return striking_;
}

std::optional<bool> FaultTrials::outcome(std::uint64_t position) {
    constexpr std::size_t kMostKept = 64;
    const std::size_t index = std::ranges::find(uncertain, position) - uncertain.begin();
    if (index == kMostKept) return std::nullopt;
    if (index == uncertain.size()) uncertain.push_back(position);
    return chosen_outcomes ? std::optional((*chosen_outcomes >> index & 1) != 0) : std::nullopt;
}

vm::Outcome FaultTrials::run(const vm::Task& task) {
    reports_ = 0;
    const vm::Outcome outcome = runner_.run(task, results_);
    if (outcome.kind == vm::Outcome::Kind::Interrupted) fail(Code::LimitExceeded, "the check was stopped");
    // Within the shot, this error is only a panic.
    require_small_state(runner_.processor());
    return outcome;
}

Shot FaultTrials::run_without_faults(std::uint64_t shot, std::vector<Site>& path, bool with_places) {
    constexpr std::uint64_t kMostSites = 10'000'000;
    path.clear();
    recorded_ = &path;
    records_places_ = with_places;
    sites_left_ = kMostSites;
    most_reports_ = UINT64_MAX;
    run({shot, 1});
    fault_free_reports_ = std::max(fault_free_reports_, reports_);
    Shot result;
    results_.decode(0, result);
    return result;
}

void FaultTrials::run_with(std::uint64_t shot, std::span<const Site> path,
                           std::span<const SingleFault> faults, const Judge& judge) {
    constexpr std::uint32_t kWidest = 4096;
    const std::size_t widest = std::min(kWidest, runner_.executable().most_lanes);
    recorded_ = nullptr;
    Shot result;
    for (std::size_t first = 0, width = widest; first < faults.size();) {
        const auto size = static_cast<std::uint32_t>(std::min(width, faults.size() - first));
        pending_.clear();
        for (lanes::Lane lane = 0; lane < size; ++lane) {
            const SingleFault& fault = faults[first + lane];
            pending_[path[fault.site].position].push_back({lane, {fault.paulis}});
        }
        sites_left_ = 100'000 + 1000 * path.size();
        // A single shot reports every thousand jumps. A wide group does so by the clock, but is only
        // narrowed.
        most_reports_ = (size == 1 ? 100'000 : 10'000) + 1000 * fault_free_reports_;
        const vm::Outcome outcome = run({.first_shot = shot, .size = size, .are_copies = true});
        if (outcome.kind != vm::Outcome::Kind::Finished) {
            const bool names_lane = outcome.kind == vm::Outcome::Kind::Panicked;
            width = names_lane ? std::max<std::size_t>(outcome.lane, 1) : size / 2;
            continue;
        }
        if (results_.size != size) fail(Code::LimitExceeded, "the check was stopped");
        for (lanes::Lane lane = 0; lane < size; ++lane) {
            results_.decode(lane, result);
            judge(first++, result);
        }
        // Faults that panic tend to be neighbours.
        width = results_.panicked() ? 1 : std::min(widest, 8 * width);
    }
}

}  // namespace hugrun::analysis
