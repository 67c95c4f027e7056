// runtime/noise: what can go wrong, where, and how often.
//
// Noise is data, in three steps. Read them in this order:
//
// 1. A `Channel` (channel.hpp) is a value: a list of faults with their probabilities.
// 2. A `NoiseModel` (below) says which channels act at a gate, a reset or a measurement. It draws nothing.
// 3. The `FaultSampler` (sampler.hpp) visits those channels as the program runs. It draws their faults and
//    puts them in the Pauli frames, so noise works on every simulator.
//
// The Stim circuit, the single-fault check and the other analyses give the sampler a `FaultScript`
// (script.hpp), and so read the very channels that sampling does.
//
// To add a channel, list its terms for the constructor of `Channel`. For a new effect, add a member to
// `Fault` and apply it in `FaultSampler::apply`. A channel that programs ask for by an op is a row of
// runtime/ops/noise.cpp.
//
// To add a model, derive a class from `NoiseModel` in a file of its own, as selene_model.cpp does, and
// return it from `make_noise_model`. The sampler and the analyses need no change.

#pragma once

#include "hugrun/runtime/simulation.hpp"
#include "runtime/gates/gates.hpp"
#include "runtime/noise/channel.hpp"

namespace hugrun::quantum {

/// How many positions, from its own on, an op may use for its random draws.
inline constexpr Word kPositionsPerOp = 4 * lanes::kPositionsPerDraw;
/// The op's own measurement comes first, and then the reading of a leaked qubit. Each channel takes one of
/// the positions from this offset on.
inline constexpr Word kFirstChannelOffset = 2 * lanes::kPositionsPerDraw;

/// A channel that a model has attached to an op.
struct PlacedChannel {
    Channel channel;
    /// Is added to the op's position. No two channels of an op may have the same.
    Word offset;
    /// Which of the op's qubits a channel on one qubit acts on.
    unsigned operand = 0;
    /// See `Site::is_implied`.
    bool is_implied = false;
};

/// Channels, in the order in which they act.
class PlacedChannels {
  public:
    /// Ignores a channel that never strikes.
    void add(PlacedChannel placed) {
        if (placed.channel) items_.push_back(std::move(placed));
    }
    bool empty() const { return items_.empty(); }
    auto begin() const { return items_.begin(); }
    auto end() const { return items_.end(); }

  private:
    std::vector<PlacedChannel> items_;
};

struct GateNoise {
    PlacedChannels before;
    PlacedChannels after;
};

/// Says which channels act where. Each thread has a model of its own, so a model may cache its answers.
class NoiseModel {
  public:
    /// What a leaked qubit does to a two-qubit gate.
    enum class Leakage : std::uint8_t {
        /// No qubit ever leaks.
        None,
        /// The gate acts, and the other qubit leaks too.
        Spreads,
    };

    virtual ~NoiseModel() = default;

    /// Whether the gate must be run as its native gates, each with its own noise.
    virtual bool needs_natives(const Gate& gate) const = 0;
    /// Returns the noise of a gate that is run whole. The answer lasts until the next call.
    virtual const GateNoise& at_gate(const Operation& operation) = 0;

    /// If this is false, the two methods above are never called.
    bool strikes_gates = false;
    /// These follow each allocation and reset.
    PlacedChannels after_reset;
    /// These act on the bit that a measurement reports.
    PlacedChannels on_reading;

    Leakage leakage = Leakage::None;
    /// The probability that a leaked qubit reads 1, before the channels of `on_reading`.
    double leaked_reads_one = 0;
};

/// Returns the model that the options ask for, which must have passed `check`.
std::unique_ptr<NoiseModel> make_noise_model(const SimulationOptions& options);

/// Throws `Error` for an option that is out of its range.
void check(const SimulationOptions& options);
/// Throws `Error`, with the name, unless the value is from 0 to 1.
void require_probability(std::string_view name, double value);

}  // namespace hugrun::quantum
