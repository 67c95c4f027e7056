#pragma once

#include <array>
#include <complex>
#include <functional>
#include <map>
#include <memory>
#include <span>

#include "hugrun/runtime/device.hpp"
#include "hugrun/runtime/shot.hpp"

namespace hugrun {

enum class Simulator : std::uint8_t {
    /// Starts on the stabilizer simulator, and goes over to another exact one when the program needs it. Seed
    /// for seed, it gives what any of them gives.
    Auto,
    StateVector,
    Stabilizer,
    /// Keeps no state: each measurement is a coin.
    Coinflip,
    /// A stabilizer tableau, with amplitudes only for the few qubits that carry magic.
    NearClifford,
    /// A matrix product state, for wide circuits with little entanglement.
    Mps,
};

/// The precision of a state vector's amplitudes. `Single` takes half the memory and about half the time, and
/// is good to 10^-6 or so.
enum class Precision : std::uint8_t { Double, Single };

/// Whose native gates noise acts on and traces list.
enum class Platform : std::uint8_t { Helios, Sol };

/// A model of the hardware's errors and times, as docs/hardware-noise.md describes it.
struct HardwareNoise;

/// Reads a model from the name of the preset, `helios`, from JSON that starts with `{`, or else from the file
/// with this path. Throws `Error`, with the key, for one that is unknown or out of its range.
std::shared_ptr<const HardwareNoise> load_noise_model(const std::string& source);
/// Returns JSON that gives the same model, with a preset written out. Two spellings give the same text.
std::string to_json(const HardwareNoise& model);

/// Selene's depolarizing and leakage models, whose members are probabilities, or a model of the hardware.
struct Noise {
    /// The probability of X, Y or Z before each native one-qubit gate.
    double p_1q = 0;
    /// Replaces `p_1q` for RZ. With 0, RZ is done in software, and does not leak either.
    std::optional<double> p_rz;
    /// The probability of one of the 15 Pauli pairs before each native two-qubit gate.
    double p_2q = 0;
    /// The probability that a measurement reports the wrong bit.
    double p_meas = 0;
    /// The probability of X after each allocation and reset.
    double p_init = 0;
    /// The probability that a qubit leaks at a native gate. Two-qubit gates spread leakage; a reset ends it.
    double p_leak = 0;
    /// The probability that a leaked qubit reads 1.
    double leak_measurement_bias = 0;
    /// If this is set, the members above must be 0.
    std::shared_ptr<const HardwareNoise> model;
};

/// How long some shots would take on the hardware, in seconds, by the times of a `HardwareNoise`.
struct ShotDurations {
    std::uint64_t shots = 0;
    double total = 0;
    double shortest = 0;
    double longest = 0;

    void add(const ShotDurations& other) {
        if (other.shots == 0) return;
        if (shots == 0 || other.shortest < shortest) shortest = other.shortest;
        if (other.longest > longest) longest = other.longest;
        shots += other.shots;
        total += other.total;
    }
};

/// The outcomes that each shot's measurements must have, in order. Resets and frees take none. A shot panics
/// if an outcome is impossible, or if it ends with some left over.
struct Replay {
    std::vector<bool> outcomes;
    /// Whether further measurements are made as usual. If not, they panic.
    bool then_measure = false;
};

/// What the hardware would be told to do.
struct NativeOp {
    enum class Kind : std::uint8_t { Allocate, Free, Reset, Measure, MeasureLeaked, Rxy, Rz, Rzz, Rpp };

    Kind kind;
    /// Only Rzz and Rpp have a second qubit.
    std::array<std::uint64_t, 2> qubits = {};
    /// The angles are in radians. Only Rxy and Rpp have a `phi`.
    double theta = 0;
    double phi = 0;
    /// What a measurement reported: 0, 1 or, for a leaked qubit, 2.
    unsigned outcome = 0;
};

/// An error-model plugin for Selene. It is handed each native operation, so shots run one at a time. Each
/// thread has an instance of its own.
struct ErrorModelPlugin {
    /// The path of its shared library.
    std::string library;
    std::vector<std::string> arguments;
    /// How long it is told that each kind of operation takes, if not 0.
    std::map<NativeOp::Kind, std::uint64_t> nanoseconds;
};

struct SimulationOptions {
    Simulator simulator = Simulator::Auto;
    Precision precision = Precision::Double;
    /// Where state vectors are kept.
    Device device = Device::Auto;
    Platform platform = Platform::Helios;
    Noise noise;
    /// For `Coinflip`: the probability of 1.
    double coin_bias = 0.5;
    /// For `Stabilizer`: how far, in radians, a rotation may be from a Clifford one.
    double angle_tolerance = 1e-9;
    /// How many qubits can be allocated at once. Each takes the lowest free number.
    std::optional<std::uint64_t> qubit_limit;
    std::optional<Replay> replay;

    // These three are called while shots run, so from several threads unless the run has one. A shot that
    // they are called for runs by itself, which is slower.

    /// Gives the datum of a state output, from the qubits that it lists and the amplitudes of all qubits up
    /// to the limit, or else up to the highest one used. Qubit 0 is the lowest bit of an index.
    std::function<Datum(std::span<const std::uint64_t> qubits,
                        std::span<const std::complex<double>> amplitudes)>
        output_state;
    std::function<void(std::uint64_t shot, const NativeOp& op)> trace;
    /// Takes the place of `output_state` on the `Stabilizer` simulator, at any width. It gets a generator of
    /// the stabilizers for each qubit, such as `-XZ_Y`, in which qubit 0 comes first.
    std::function<Datum(std::span<const std::uint64_t> qubits, std::span<const std::string> generators)>
        output_stabilizers;

    /// For matrix product states: the largest bond dimension, beyond which the state is truncated.
    std::optional<std::uint32_t> max_bond;
    /// For matrix product states: the part of the weight that each truncation must keep. 1 is exact.
    double truncation_fidelity = 1;

    /// Takes the place of `noise`, and needs a `qubit_limit`.
    std::optional<ErrorModelPlugin> error_model;
};

}  // namespace hugrun
