// runtime/noise: what can go wrong, where, and how often.
//
// Noise is data, in three steps. Read them in this order:
//
// 1. A `Channel` (channel.hpp) is a value: a list of faults with their probabilities.
// 2. A `NoiseModel` (below) says which channels act at a gate, a reset or a measurement. It draws nothing.
// 3. The `FaultSampler` (sampler.hpp) visits those channels as the program runs. It draws their faults and
//    puts them in the Pauli frames, so noise works on every simulator.
//
// There are two models: Selene's (selene_model.cpp) for `--noise`, and Helios's (helios_model.cpp) for
// `--noise-model`, whose JSON hardware_noise.cpp reads. The second also keeps time, in `Clocks`. A plugin of
// Selene's is code and not data, so the processor runs it apart from all this (error_plugin.hpp).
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

/// Is added to the offset of an exposure's channel for the second qubit of a gate.
inline constexpr Word kOffsetOfSecondExposure = lanes::kPositionsPerDraw;

class KrausChannel;

/// The lanes in which a channel's faults take effect. The last two leave out those that have lost the gate.
enum class Condition : std::uint8_t { Always, NoneLeaked, SomeLeaked };

/// A channel that a model has attached to an op.
struct PlacedChannel {
    Channel channel;
    /// Is added to the op's position. No two channels of an op may have the same.
    Word offset;
    /// Which of the op's qubits a channel on one qubit acts on.
    unsigned operand = 0;
    /// See `Site::is_implied`.
    bool is_implied = false;
    /// It is about all the qubits of the op.
    Condition condition = Condition::Always;
    /// Takes the place of `channel` in a list of the user's own. The processor runs these.
    const KrausChannel* operators = nullptr;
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
    PlacedChannels before = {};
    PlacedChannels after = {};
    /// The user's own channels, which act outside those above.
    std::vector<PlacedChannel> attached_before = {};
    std::vector<PlacedChannel> attached_after = {};
    /// Whether the gate waits for its qubits and the controller, and takes time.
    bool is_timed = false;
    /// Whether its qubits must first get the Z errors that they have gathered.
    bool ends_dephasing = false;
};

/// How long ops take, in nanoseconds.
struct Timing {
    Word one_qubit_gate;
    /// A two-qubit gate takes this long for each batch of the qubits that are allocated.
    Word two_qubit_gate;
    Word qubits_per_batch;
    Word measurement;
    Word reset;
    /// See `Clocks::start`.
    bool batches_crosstalk;
};

/// The members of `Exposure`.
enum class ExposureKind : std::uint8_t { Waiting, Dephasing, Crosstalk };

/// An analysis that knows only Paulis asks for the second. Leaks are then still marked in the channels, but
/// everything else is twirled, and no gate is lost.
enum class Detail : std::uint8_t { Exact, Paulis };

/// Says which channels act where. Each thread has a model of its own, so a model may cache its answers.
class NoiseModel {
  public:
    /// What a leaked qubit does to a two-qubit gate.
    enum class Leakage : std::uint8_t {
        /// No qubit ever leaks.
        None,
        /// The gate acts, and the other qubit leaks too.
        Spreads,
        /// The gate is lost.
        DropsGates,
    };

    virtual ~NoiseModel() = default;

    /// Whether the gate must be run as its native gates, each with its own noise.
    virtual bool needs_natives(const Gate& gate) const = 0;
    /// Returns the noise of a gate that is run whole. The answer lasts until the next call.
    virtual const GateNoise& at_gate(const Operation& operation) = 0;

    /// Returns the noise of a qubit that has had so much of an exposure, if the model has `timing`. The
    /// answer lasts until the next call.
    virtual const PlacedChannel& after_exposure(ExposureKind kind, Word amount) const;

    /// If this is false, `needs_natives` and `at_gate` are never called.
    bool strikes_gates = false;
    /// These follow each allocation and reset.
    PlacedChannels after_reset;
    /// These act on the bit that a measurement reports.
    PlacedChannels on_reading;

    Leakage leakage = Leakage::None;
    /// The probability that a leaked qubit reads 1, before the channels of `on_reading`.
    double leaked_reads_one = 0;
    /// Whether any lane can lose a gate. Such a model runs every gate as its native gates.
    bool drops_gates = false;

    std::optional<Timing> timing;
    /// A qubit turns about Z by this much for each nanosecond of its dephasing.
    double coherent_half_turns = 0;
    /// Z errors do not change an outcome, unless a channel turns the qubit first.
    bool measurement_ends_dephasing = false;
    /// The user's own channels.
    std::vector<PlacedChannel> before_measurement;
    std::vector<PlacedChannel> attached_after_reset;
    /// Whether it has rotations or Kraus operators, which are not faults and which no script sees.
    bool has_unsampled_noise = false;

    /// For `Detail::Paulis`: a clause on each way in which the channels differ from the model.
    std::vector<std::string> approximations;
};

/// Returns the model that the options ask for, whose values must be in range. Throws `Error` if they ask for
/// two.
std::unique_ptr<NoiseModel> make_noise_model(const SimulationOptions& options, Detail detail = Detail::Exact);

/// Throws `Error` for an option that is out of its range.
void check(const SimulationOptions& options);
/// Throws `Error`, with the name, unless the value is from 0 to 1.
void require_probability(std::string_view name, double value);

}  // namespace hugrun::quantum
