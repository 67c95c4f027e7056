#pragma once

#include <map>
#include <memory>
#include <span>

#include "runtime/gates/pauli.hpp"
#include "runtime/lanes/lanes.hpp"

namespace hugrun::quantum {

/// What a qubit has been through, and has not yet had the noise of.
struct Exposure {
    /// A measurement of another qubit adds the first to `crosstalk`, and a reset adds the second.
    static constexpr Word kOneMeasurement = 1;
    static constexpr Word kOneReset = Word{1} << 32;

    /// The nanoseconds since the start of its last op.
    lanes::Cell waiting;
    /// These two count from its last op that did not commute with Z, since phases add up until then.
    lanes::Cell dephasing;
    lanes::Cell crosstalk;
};

/// The time in each shot of a side, in nanoseconds. There is a clock for each qubit and one for the
/// controller, which runs the program. An op starts when its qubits and the controller are all ready.
///
/// A clock is a cell, so it costs one word while the shots agree. Copies share their data until one changes.
/// The methods work for the active lanes, and leave the others with arbitrary times.
class Clocks {
  public:
    explicit operator bool() const { return data_ != nullptr; }
    /// Sets every clock to 0. Until this is called, no time is kept and only `merge` may be used.
    void start(const lanes::Lanes& lanes, bool batches_crosstalk);

    /// Runs an op on one or two qubits, and returns what each was exposed to before it. Unless the op ends
    /// their dephasing, that and the crosstalk are left for later.
    std::array<Exposure, 2> run(std::span<const Qubit> qubits, Word duration, bool ends_dephasing);
    /// Returns the `dephasing` that `run` would give for one of the qubits.
    lanes::Cell dephasing_before(std::span<const Qubit> qubits, Qubit qubit) const;
    /// Returns whether the qubit has a clock, which it gets at its first reset.
    bool has_clock(Qubit qubit) const { return qubit < data_->qubits.size(); }
    /// Returns what an op on this qubit alone would find it exposed to, and changes nothing.
    Exposure gathered(Qubit qubit) const;
    /// Returns the times, and the count of crosstalk, from which those exposures run.
    const Exposure& gathered_since(Qubit qubit) const { return data_->qubits[qubit].charged; }
    Exposure measure(Qubit qubit, Word duration, bool ends_dephasing);
    /// Gives the qubit a fresh start. An ideal reset disturbs no other qubit.
    void reset(Qubit qubit, Word duration, bool is_ideal);

    /// Holds the controller until every measurement so far has ended. Results arrive in order.
    void wait_for_results();
    /// Notes that whatever the key stands for will answer so long from now.
    void expect_answer(Word key, Word latency);
    /// Holds the controller until that answer has come.
    void wait_for_answer(Word key);

    /// Returns the time at which the qubits and the controller are all done.
    lanes::Cell elapsed() const;
    /// Takes the other's times in `its_lanes`, and keeps its own in the rest of `all`.
    void merge(const Clocks& other, const lanes::Mask& its_lanes, const lanes::Mask& all);

  private:
    struct OfQubit {
        lanes::Cell ready;
        /// How far its exposures have been reported.
        Exposure charged;
    };
    struct Data {
        const lanes::Lanes* lanes;
        /// Whether measurements, or resets, with no gate between them disturb the other qubits only once.
        bool batches_crosstalk;
        std::vector<OfQubit> qubits = {};
        lanes::Cell controller = {};
        lanes::Cell last_result = {};
        /// The sum of all crosstalk, and what the present batch has added to it.
        lanes::Cell crosstalk = {};
        lanes::Cell batch = {};
        std::map<Word, lanes::Cell> answers = {};
    };

    Data& own();
    lanes::Cell start_of(std::span<const Qubit> qubits) const;
    void add_crosstalk(Qubit source, Word amount);

    std::shared_ptr<Data> data_;
};

}  // namespace hugrun::quantum
