// runtime/quantum: the processor, which runs a program's quantum operations for the active lanes.
//
// Start with `Processor`. processor.cpp takes a gate through the modifiers and the noise model to the frames
// and the state, and chooses the simulator. measurement.cpp has allocations, measurements and resets, and
// state_outputs.cpp what users may see of a state. fallback.hpp says when `auto` starts a group again on
// another simulator, and modifiers.hpp keeps the controls and daggers that are in force. hardware_ops.cpp has
// what a model of the hardware needs beyond faults, and plugin_ops.cpp serves Selene's error-model plugins.

#pragma once

#include "runtime/base/handles.hpp"
#include "runtime/noise/sampler.hpp"
#include "runtime/quantum/gate_recorder.hpp"
#include "runtime/quantum/modifiers.hpp"
#include "runtime/quantum/operation_listener.hpp"
#include "runtime/quantum/readout.hpp"
#include "runtime/states/context.hpp"

namespace hugrun::quantum {

class DetachedStates;
class Deviations;
class ErrorPlugin;

/// The quantum part of one side of a group. A copy shares the state until either changes it.
struct SideState {
    std::shared_ptr<State> state;
    Handles qubits;
    Modifiers modifiers;
    /// Lanes that are set aside in the middle of a gate run its instruction again, and skip this many steps.
    std::uint32_t steps_done = 0;
    /// What that instruction will give, once a step has found it.
    lanes::Cell result;
    Clocks clocks;

    /// Returns whether the state is of a kind that can merge with another.
    bool can_merge() const;
};

/// Runs quantum operations on the active lanes. Paulis and faults go into the frames, and Clifford gates pass
/// through them, so neither splits a side. Other gates, and measurements, are left to the state.
///
/// Under `auto`, a state that declines an operation is taken over by the next kind that suits. Methods throw
/// `Error` for what the options rule out.
class Processor {
  public:
    /// `side` is always that of the active lanes.
    Processor(const SimulationOptions& options, Word seed, lanes::Lanes& lanes, SideState& side, Host& host);

    /// Is told of the coinflip simulator's gates, which must then be Clifford.
    GateRecorder* recorder = nullptr;
    /// Is told of every operation, if it is set.
    OperationListener* listener = nullptr;

    Context& context() { return context_; }
    const Context& context() const { return context_; }
    /// Returns the most general simulator that any shot has needed, if any has had a qubit.
    std::optional<Simulator> simulator_used() const;

    /// Prepares for a new group.
    void start();
    /// Throws `Error` if the shot has not used up its replay.
    void finish_shot() const;

    /// These two return whether such an operation draws random numbers, and so needs its position.
    bool allocation_draws() const {
        return !faults_.model().after_reset.empty() || faults_.model().timing || keeps_freed_qubits_;
    }
    bool gates_draw() const { return faults_.strikes_gates() || plugin_; }
    /// Returns whether a Pauli gate and its noise change only the frames, so that `apply_pauli` may be used.
    bool keeps_paulis_in_frames() const { return !faults_.model().has_unsampled_noise && !plugin_; }
    FaultSampler& faults() { return faults_; }
    /// Applies a Pauli that the program calls a fault.
    void inject(Qubit qubit, Pauli pauli, const lanes::Mask& mask);

    /// Returns a qubit in |0>, or `kNoQubit` if none is left.
    Qubit allocate(Word position);
    /// `restores_outcome` is only passed on to the listener.
    void apply(const Operation& operation, Word position, bool restores_outcome = false);
    /// Applies an unmodified Pauli gate in only some of the active lanes, without splitting the side.
    void apply_pauli(const Operation& operation, Word position, lanes::Mask mask,
                     bool restores_outcome = false);
    /// Applies the gates that the modifiers have let through.
    void apply_due();
    lanes::Cell measure(Qubit qubit, Readout readout, Word position);
    /// Frees a qubit without measuring it. The state may not be used again, except to abandon other qubits.
    void abandon(Qubit qubit);
    /// Returns the active lanes' clocks, which keep time only if the noise model does.
    Clocks& clocks() { return side_.clocks; }
    /// Is called where the program reads the result of a measurement.
    void wait_for_results() {
        if (side_.clocks) side_.clocks.wait_for_results();
    }

    /// Runs `show`, which calls the three methods below, while these qubits have the coherent dephasing that
    /// they have gathered. Those methods add the rest of that noise. None of it outlasts the output.
    void with_dephasing(std::span<const Qubit> qubits, const std::function<void()>& show);
    /// Calls `look` with a vector in which these qubits are as in all the lanes that stay active. Under a
    /// model of the hardware, one that has leaked is 1 there.
    void inspect(std::span<const Qubit> qubits, const State::Inspector& look);
    /// Returns each active lane's expectation value of the sum, as the bits of a double.
    lanes::Cell expectation(const PauliSum& sum);
    /// Returns the stabilizers of a single shot's first qubits, as `output_stabilizers` takes them.
    std::vector<std::string> stabilizers(Qubit count);
    /// Returns one more than the highest qubit that the group has had.
    Qubit qubit_count() const { return context_.qubit_count; }

    /// Gives the active side a state that also serves the lanes of another, if it can, and returns whether.
    bool absorb(SideState& other, const lanes::Mask& its_lanes);

  private:
    struct PreparedGate;
    struct GatheredNoise;

    Frames& frames() { return context_.frames; }
    /// Does the work, unless the active lanes had done it before they were set aside.
    template <class Work>
    void step(const Work& work) {
        if (steps_++ < side_.steps_done) return;
        work();
        ++side_.steps_done;
    }
    void trace(const NativeOp& op);
    void run(Request request);
    void run_noisy(const Operation& operation, Word position);
    void run_exactly(const Operation& operation);
    void run_gate(const Operation& operation, std::span<const Qubit> controls);
    const PreparedGate& prepare(const Operation& operation);
    void run_matrix(const MatrixGate& gate, const AsClifford& clifford, const Operation& cause);
    void apply_clifford(const MatrixGate& gate, const AsClifford& clifford);
    void run_non_clifford(const MatrixGate& gate, const Operation& cause);
    void apply_non_clifford(const MatrixGate& gate, const Operation& cause);
    void record(const MatrixGate& gate, const AsClifford& clifford, const Operation& cause) const;
    void change_simulator();
    bool merge_states(SideState& other, const lanes::Mask& all_its_lanes);

    void clear_qubit(Qubit qubit);
    void reset(Qubit qubit, Word position, bool is_noisy = true);
    std::optional<bool> replayed_outcome();
    void collapse(Qubit qubit, Word position, std::optional<bool> replayed);
    void collapse_state(Qubit qubit, Word position, std::optional<bool> replayed);
    lanes::Cell measure_now(Qubit qubit, Readout readout, Word position);
    lanes::Cell read_out(Qubit qubit, Readout readout, Word position);
    lanes::Block outcomes_of(Qubit qubit, Word position, std::optional<bool> replayed);
    lanes::Cell report(Qubit qubit, Readout readout, Word position, std::optional<bool> replayed);
    void restore_outcome(Qubit qubit, Word position);

    // These are in hardware_ops.cpp.
    template <class IsSkipped, class Work>
    void steps_unless(std::size_t most_steps, const IsSkipped& is_skipped, const Work& work);
    /// Sets lanes aside until all that stay are in the mask or none is, and returns which.
    bool split_by(const lanes::Mask& mask);
    void run_on_hardware(const Operation& native, Word position);
    lanes::Mask lose_gate(const Operation& native);
    /// Turns the qubits by their dephasing up to the start of an op on them all. A sign of -1 turns them
    /// back.
    void dephase_coherently(std::span<const Qubit> qubits, double sign = 1);
    void run_attached(std::span<const PlacedChannel> channels, const FaultSampler::Op& op,
                      const Operation* native);
    void run_operators(const KrausChannel& channel, std::span<const Qubit> qubits, Word position);
    void prepare_measurement(Qubit qubit, Readout readout, Word position);

    // These are in state_outputs.cpp.
    void require_showable() const;
    void separate_states();
    GatheredNoise gathered_noise(Qubit qubit);

    // These are in plugin_ops.cpp.
    void add_qubits_for_plugin(Qubit highest);
    Word hand_to_plugin(const NativeOp& op, Word position);

    const SimulationOptions& options_;
    lanes::Lanes& lanes_;
    SideState& side_;
    Context context_;
    lanes::Draws draws_;
    FaultSampler faults_;
    /// These three are null unless the run's noise needs them.
    std::shared_ptr<Deviations> deviations_;
    std::shared_ptr<DetachedStates> detached_;
    std::shared_ptr<ErrorPlugin> plugin_;
    /// How far, in radians, a gate may be from a Clifford gate and count as one.
    double tolerance_;
    /// The whole register will be shown, to one lane, and must be as Selene has it: every gate goes into the
    /// vector, with the phase of its native gates.
    bool matches_selene_vector_;
    /// In a register that is shown as Selene has it, a freed qubit stays entangled until it is next
    /// allocated.
    bool keeps_freed_qubits_;
    /// The simulator that each group starts on, and the most general one that any has come to.
    Simulator first_simulator_;
    Simulator last_simulator_;
    bool has_used_qubits_ = false;
    /// A place for each gate of the table, used by those with no angles, and then some for recent angles.
    std::vector<std::shared_ptr<PreparedGate>> prepared_;
    std::uint32_t steps_ = 0;
    std::size_t replayed_ = 0;
};

}  // namespace hugrun::quantum
