#pragma once

#include <map>

#include "hugrun/runtime/simulation.hpp"
#include "runtime/lanes/draws.hpp"
#include "runtime/noise/observers.hpp"
#include "runtime/states/frames.hpp"

namespace hugrun::quantum {

/// Draws faults for the active lanes and puts them in their frames, whichever simulator holds the state.
///
/// Depolarizing commutes with any unitary on the same qubits. So the faults of all the native gates that a
/// gate becomes come down to one draw per qubit on each side of it, and one for the pair, unless it takes
/// several two-qubit natives.
class Faults {
  public:
    /// How many positions, from its own on, an op's measurement and faults use.
    static constexpr Word kPositions = 4 * lanes::kPositionsPerDraw;

    Faults(const SimulationOptions& options, lanes::Draws& draws, Frames& frames);

    /// If this is set, nothing is drawn. It knows no leakage.
    FaultScript* script = nullptr;

    bool strikes_gates() const { return !plans_.empty(); }
    bool has_leakage() const { return noise_.p_leak > 0; }
    /// Whether the gate must be run as its native gates.
    bool needs_natives(const Gate& gate) const { return plans_[index_of(gate)].entanglers > 1; }

    void before(const Operation& operation, Word position);
    void after(const Operation& operation, Word position);
    void after_reset(Qubit qubit, Word position);
    /// Turns the outcomes of a measurement into those that are reported. `leaked` is the active lanes in
    /// which the qubit has.
    void misread(Qubit qubit, Word* outcomes, const lanes::Mask& leaked, Word position);

    /// Channels that the program asks for. They throw `Error` for what is not a probability.
    void pauli_channel(Qubit qubit, double x, double y, double z, Word position);
    void depolarize(Qubit a, Qubit b, double probability, Word position);

  private:
    struct Stage {
        lanes::Rate depolarizing[2];
        lanes::Rate leakage[2];
    };
    struct Plan {
        unsigned entanglers = 0;
        Stage stages[2];
    };

    Plan plan(const Gate& gate, Platform platform) const;
    void strike(Channel::Source side, const Operation& operation, Word position);
    void strike_pair(Qubit a, Qubit b, const lanes::Rate& rate, Word position, const Gate* gate);
    void follow_script(const Channel& channel);
    const lanes::Rate& rate_of(double probability);

    Noise noise_;
    lanes::Draws& draws_;
    Frames& frames_;
    std::vector<Plan> plans_;  // By gate.
    lanes::Rate pair_;
    lanes::Rate measurement_;
    lanes::Rate reset_;
    std::map<double, lanes::Rate> rates_;
};

/// Throws `Error` for an option that is out of its range.
void check(const SimulationOptions& options);

}  // namespace hugrun::quantum
