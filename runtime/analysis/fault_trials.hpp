#pragma once

#include "hugrun/runtime/analysis.hpp"
#include "runtime/analysis/places.hpp"
#include "runtime/vm/group_runner.hpp"

namespace hugrun::analysis {

/// A site that a fault-free shot comes by, with its place in the program.
struct Site : quantum::Site {
    Places::Id place;
};

struct SingleFault {
    /// An index of the shot's path.
    std::size_t site;
    std::array<quantum::Pauli, 2> paulis;
};

/// Returns the Paulis to which the channel gives a probability.
std::vector<std::array<quantum::Pauli, 2>> faults_of(const quantum::Channel& channel);

/// Runs shots with no fault or with one, on one thread.
class FaultTrials final : quantum::FaultScript {
  public:
    /// Gets an index of the faults, and that trial's shot.
    using Judge = std::function<void(std::size_t fault, const Shot& shot)>;

    explicit FaultTrials(const vm::Environment& environment);

    Places places;
    /// The positions at which any shot so far had an uncertain outcome, in the order in which they were
    /// found. Only the first 64 are kept.
    std::vector<std::uint64_t> uncertain;
    /// If this is set, outcomes are not drawn. Bit i of it is the outcome at `uncertain[i]`.
    std::optional<std::uint64_t> chosen_outcomes;

    /// Fills `path` with the shot's sites, in order. Their places take time, and are 0 unless asked for.
    Shot run_without_faults(std::uint64_t shot, std::vector<Site>& path, bool with_places = false);
    /// Runs the shot once with each fault, many at a time. The faults are in the order of their sites. A
    /// trial that goes on far longer than the path panics.
    void run_with(std::uint64_t shot, std::span<const Site> path, std::span<const SingleFault> faults,
                  const Judge& judge);

  private:
    using Strike = quantum::Strike;

    std::span<const Strike> strikes(const quantum::Site& site) override;
    std::optional<bool> outcome(std::uint64_t position) override;
    vm::Outcome run(const vm::Task& task);

    lanes::Pool pool_;
    vm::GroupRunner runner_;
    vm::Results results_;

    std::vector<Site>* recorded_ = nullptr;
    bool records_places_ = false;
    /// By position, each lane's fault until it strikes.
    std::unordered_map<std::uint64_t, std::vector<Strike>> pending_;
    std::vector<Strike> striking_;
    /// These count the group's reports of progress, as a measure of classical work.
    std::uint64_t reports_ = 0;
    std::uint64_t most_reports_ = 0;
    std::uint64_t fault_free_reports_ = 0;
    std::uint64_t sites_left_ = 0;
};

}  // namespace hugrun::analysis
