#pragma once

#include <map>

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
    FaultSampler(const SimulationOptions& options, lanes::Draws& draws, Frames& frames);

    /// If this is set, it chooses the faults, and none is drawn.
    FaultScript* script = nullptr;
    FaultObserver* observer = nullptr;

    const NoiseModel& model() const { return *model_; }
    bool strikes_gates() const { return model_->strikes_gates; }
    bool has_leakage() const { return model_->leakage != NoiseModel::Leakage::None; }
    bool needs_natives(const Gate& gate) const { return model_->needs_natives(gate); }

    void before(const Operation& operation, Word position);
    void after(const Operation& operation, Word position);
    void after_reset(Qubit qubit, Word position);
    /// Turns the outcomes of a measurement, a bit for each lane, into those that are reported. `leaked` holds
    /// the active lanes in which the qubit has leaked.
    void misread(Qubit qubit, Word* outcomes, const lanes::Mask& leaked, Word position);

    /// These two are the channels that a program asks for. They throw `Error` for what is not a probability.
    void pauli_channel(Qubit qubit, double x, double y, double z, Word position);
    void depolarize(Qubit a, Qubit b, double probability, Word position);

    /// Returns the faults that strike the active lanes at this site when there is no script, and applies none
    /// of them. The answer lasts until the next call.
    std::span<const Strike> draw(const Site& site);

  private:
    /// The op that channels are attached to.
    struct Op {
        Site::Source source;
        std::array<Qubit, 2> qubits;
        Word position;
        const Gate* gate = nullptr;
        /// For a measurement, the bits that it will report.
        Word* readings = nullptr;
    };

    void strike(const PlacedChannel& placed, const Op& op);
    void strike_under_analysis(const PlacedChannel& placed, const Op& op);
    void apply(const Strike& strike, std::array<Qubit, 2> qubits, Word* readings);
    template <class Make>
    void strike_for_program(std::array<double, 3> key, const Op& op, const Make& make);

    lanes::Draws& draws_;
    Frames& frames_;
    std::unique_ptr<NoiseModel> model_;
    /// The channels that the program has asked for, by their parameters.
    std::map<std::array<double, 3>, PlacedChannel> program_channels_;
    std::vector<Strike> drawn_;
};

}  // namespace hugrun::quantum
