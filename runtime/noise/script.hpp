#pragma once

#include "runtime/gates/gates.hpp"
#include "runtime/noise/channel.hpp"

// How an analysis sees the noise of a running program, and chooses its faults.
namespace hugrun::quantum {

/// A place in a shot where a channel acts. It is a plain value, which may be kept after the run.
struct Site {
    enum class Source : std::uint8_t {
        BeforeGate,
        AfterGate,
        Reset,
        /// It acts on the bit that a measurement reports.
        Measurement,
        Program,
        /// It acts on the qubit, just before it is measured.
        BeforeMeasurement,
        /// These two are for the time, and the measurements of other qubits, before a gate or a measurement.
        Idle,
        Crosstalk,
    };

    Channel channel;
    Source source;
    /// The second is `kNoQubit` for a channel on one qubit.
    std::array<Qubit, 2> qubits;
    /// The key of its random draws. No two sites of a shot have the same.
    Word position;
    /// The gate that it belongs to, if any.
    const Gate* gate = nullptr;
    /// Whether another channel of the same gate has all its faults, so that a check of single faults may skip
    /// it.
    bool is_implied = false;

    bool is_pair() const { return qubits[1] != kNoQubit; }
    /// Returns whether it acts before the gate or the measurement that it belongs to.
    bool comes_before() const { return source == Source::BeforeGate || source >= Source::BeforeMeasurement; }
};

/// A fault in one lane.
struct Strike {
    lanes::Lane lane;
    Fault fault;
};

/// Chooses the faults that strike, in place of the random draws.
class FaultScript {
  public:
    /// Returns the faults at this site, in active lanes only. The answer must last until the next call. A
    /// fault does nothing in a lane where the site's condition fails, as on a qubit that has leaked.
    virtual std::span<const Strike> strikes(const Site& site) = 0;
    /// Is called for each measurement, reset or release of a qubit that could give either outcome. It may
    /// choose the outcome for the active lanes, which is otherwise drawn.
    virtual std::optional<bool> outcome(Word /*position*/) { return std::nullopt; }

  protected:
    ~FaultScript() = default;
};

/// Is told of the faults that strike, whether they were drawn or scripted.
class FaultObserver {
  public:
    /// Is called for every site that the active lanes pass, also if nothing strikes there.
    virtual void struck(const Site& site, std::span<const Strike> strikes) = 0;

  protected:
    ~FaultObserver() = default;
};

}  // namespace hugrun::quantum
