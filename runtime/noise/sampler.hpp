#pragma once

#include <map>

#include "runtime/base/handles.hpp"
#include "runtime/noise/clocks.hpp"
#include "runtime/noise/model.hpp"
#include "runtime/noise/script.hpp"
#include "runtime/states/frames.hpp"

namespace hugrun::quantum {

/// Visits the channels of the run's noise model, and those that the program asks for. It draws their faults
/// for the active lanes and puts them in the frames, whichever simulator holds the state.
///
/// Each `position` is that of the op. The sampler adds the channel's offset.
class FaultSampler {
  public:
    /// `clocks` and `qubits` are always those of the active lanes.
    FaultSampler(const SimulationOptions& options, lanes::Lanes& lanes, lanes::Draws& draws, Frames& frames,
                 Clocks& clocks, const Handles& qubits);

    /// Goes over to the model's `Detail::Paulis`. Call it before the first group starts.
    void twirl();
    /// Prepares for a new group.
    void start();

    /// If this is set, it chooses the faults, and none is drawn.
    FaultScript* script = nullptr;
    FaultObserver* observer = nullptr;

    const NoiseModel& model() const { return *model_; }
    bool strikes_gates() const { return model_->strikes_gates; }
    bool has_leakage() const { return model_->leakage != NoiseModel::Leakage::None; }
    bool needs_natives(const Gate& gate) const { return model_->needs_natives(gate); }

    /// The answer lasts until the next call for another gate.
    const GateNoise& noise_of(const Operation& operation) { return model_->at_gate(operation); }

    /// Under a model with timing, this comes first for each gate. It runs the clocks, and gives the qubits
    /// the noise of their wait.
    void schedule(const Operation& operation, Word position);
    void before(const Operation& operation, Word position);
    /// Returns the active lanes that lose the gate, given the faults that have come before it.
    lanes::Mask lanes_that_lose(const Operation& operation) const;
    void after(const Operation& operation, Word position);
    /// An ideal reset has no noise and takes no time.
    void after_reset(Qubit qubit, Word position, bool is_ideal);
    /// Is to `schedule` what a measurement is to a gate. One that looks for leakage takes twice as long.
    void schedule_measurement(Qubit qubit, bool sees_leakage, Word position);
    /// Turns the outcomes of a measurement, a bit for each lane, into those that are reported. `leaked` holds
    /// the active lanes in which the qubit has leaked.
    void misread(Qubit qubit, Word* outcomes, const lanes::Mask& leaked, Word position);

    /// These two are the channels that a program asks for. They throw `Error` for what is not a probability.
    void pauli_channel(Qubit qubit, double x, double y, double z, Word position);
    void depolarize(Qubit a, Qubit b, double probability, Word position);

    /// Returns the faults that strike the active lanes at this site when there is no script, and applies none
    /// of them. The answer lasts until the next call.
    std::span<const Strike> draw(const Site& site);

    /// The op that channels are attached to.
    struct Op {
        Site::Source source;
        /// The second is `kNoQubit` if it has one.
        std::array<Qubit, 2> qubits;
        Word position;
        const Gate* gate = nullptr;
        /// For a measurement, the bits that it will report.
        Word* readings = nullptr;
    };

    static Op op_of(Site::Source source, const Operation& operation, Word position) {
        const auto& [gate, qubits, angles] = operation;
        return {source, {qubits[0], gate->qubits > 1 ? qubits[1] : kNoQubit}, position, gate};
    }

    /// Visits one channel.
    void strike(const PlacedChannel& placed, const Op& op);

  private:
    void expose(const Exposure& exposure, Op op);
    bool takes_effect(const Strike& strike, Condition condition, const Op& op);
    void strike_under_analysis(const PlacedChannel& placed, const Op& op);
    void apply(const Strike& strike, std::array<Qubit, 2> qubits, Word* readings);
    template <class Make>
    void strike_for_program(std::array<double, 3> key, const Op& op, const Make& make);

    const SimulationOptions& options_;
    lanes::Lanes& lanes_;
    lanes::Draws& draws_;
    Frames& frames_;
    Clocks& clocks_;
    const Handles& qubits_;
    std::unique_ptr<NoiseModel> model_;
    /// The channels that the program has asked for, by their parameters.
    std::map<std::array<double, 3>, PlacedChannel> program_channels_;
    std::vector<Strike> drawn_;
    std::vector<Strike> effective_;
    /// A bit for each lane: whether a fault has dropped the gate that it is at. It outlasts a split.
    std::vector<Word> dropped_;
};

}  // namespace hugrun::quantum
