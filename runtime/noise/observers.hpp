#pragma once

#include "runtime/gates/clifford.hpp"
#include "runtime/gates/gates.hpp"
#include "runtime/lanes/mask.hpp"

// What an analysis puts in the place of random faults, and of a simulator.
namespace hugrun::quantum {

/// A place where a fault may strike.
struct Channel {
    enum class Source : std::uint8_t { BeforeGate, AfterGate, Reset, Measurement, Program };

    Source source;
    /// The second is `kNoQubit`, unless the 15 pairs of Paulis share the probability.
    std::array<Qubit, 2> qubits;
    /// Of X, Y and Z. A pair and a measurement use only the first, for their whole probability.
    std::array<double, 3> probabilities;
    /// No two channels of a shot have the same.
    std::uint64_t position;
    const Gate* gate = nullptr;

    bool is_pair() const { return qubits[1] != kNoQubit; }
};

/// Says which faults strike.
class FaultScript {
  public:
    struct Strike {
        lanes::Lane lane;
        /// On the channel's qubits. A measurement ignores them, and reports the wrong bit.
        std::array<Pauli, 2> paulis;
    };

    /// For the active lanes. The answer must last until the next call.
    virtual std::span<const Strike> strikes(const Channel& channel) = 0;
    /// Is told of each measurement, reset or release of a qubit that could give either outcome. It may choose
    /// the outcome for the active lanes, which is otherwise drawn.
    virtual std::optional<bool> outcome(std::uint64_t /*position*/) { return std::nullopt; }

  protected:
    ~FaultScript() = default;
};

/// Is told what the coinflip simulator leaves undone, but for measurements.
class GateRecorder {
  public:
    virtual void apply(const Clifford& gate, Qubit qubit) = 0;
    virtual void apply(Pauli pauli, Qubit control, Qubit target) = 0;
    virtual void flip(Pauli pauli, Qubit qubit) = 0;
    virtual void reset(Qubit qubit) = 0;

  protected:
    ~GateRecorder() = default;
};

}  // namespace hugrun::quantum
