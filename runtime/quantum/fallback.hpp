#pragma once

#include "runtime/states/mps/trial.hpp"
#include "runtime/states/no_room.hpp"

namespace hugrun::quantum {

class Context;

/// Under `auto`, a group that outgrows the state vector starts again as a matrix product state, which cannot
/// take a state over because it depends on the circuit's own gates. Later groups start on whichever worked
/// last, and try the other if they must. Each thread has one of these, from `Context::kept`.
class Fallback {
  public:
    explicit Fallback(Context& context);

    mps::Trial& trial;
    /// If this is set, groups run on no simulator, and only count their qubits in superposition here.
    std::optional<std::size_t> counted_qubits;

    /// Whether any group has ended as a matrix product state.
    bool has_used_mps = false;

    /// Returns whether the run's options allow a group to start again on another simulator.
    bool is_possible() const { return is_possible_; }
    bool starts_as_mps() const { return starts_as_mps_ || trial.is_on(); }

    /// Forgets the attempts of the last group. A single shot also forgets which simulator worked, since shots
    /// often run singly because they take different paths.
    void start_group(std::size_t lanes);
    /// Prepares for an attempt at a group of this size.
    void start_attempt(std::size_t lanes);
    /// Notes why an attempt has failed. If there is another simulator to try, and the group can be run again,
    /// this chooses it and returns true.
    bool try_again(const NoRoom& refusal, bool can_run_again);
    /// Returns whether the next traced operation is new, and not one that an earlier attempt has reported.
    bool is_new_in_trace() { return ++traced_ > traced_before_; }

    /// Returns the most qubits that the group's attempts have had in superposition.
    std::size_t qubits_seen() const;
    /// Explains why a group with so many qubits in superposition cannot run, with any advice that may help.
    std::string explain(std::size_t qubits) const;

  private:
    const SimulationOptions& options_;
    bool is_possible_;
    bool starts_as_mps_ = false;
    std::vector<NoRoom> refusals_;
    std::uint64_t traced_ = 0;
    std::uint64_t traced_before_ = 0;
};

}  // namespace hugrun::quantum
