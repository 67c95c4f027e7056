#pragma once

#include <set>

#include "runtime/analysis/fault_trials.hpp"
#include "runtime/analysis/symbolic_modules.hpp"
#include "runtime/analysis/symbolic_state.hpp"

namespace hugrun::analysis {

/// Runs a Clifford program once for all its single faults and all its random outcomes together.
///
/// The index variables of the bits say which fault strikes, and each random outcome is a variable below them.
/// Since at most one fault strikes, a function of the faults alone is never large. What the shots output, and
/// how they end, is noted with the guard of the side that did it.
class FaultTracer final : public Tracer, quantum::GateRecorder, quantum::FaultScript {
  public:
    struct Output {
        Bit guard;
        std::uint32_t site;
        std::vector<Word> values;
    };
    struct Measurement {
        Bit guard;
        Bit outcome;
    };
    struct Panic {
        Bit guard;
        std::string message;
    };

    /// `most_channels` ends a trace that would never end. The counters of `exact_loops` are never widened.
    FaultTracer(const vm::Environment& environment, std::uint64_t most_channels,
                const std::set<CallStack>& exact_loops);

    /// Throws `Error`, with the place, for what it cannot follow.
    void run();

    /// Returns the value of the index variables for a fault. That for no fault is 0.
    static std::uint32_t index_of(const SingleFault& fault);
    Symbols& symbols() { return symbols_; }
    Words& words() { return words_; }
    /// Returns a loop whose widening may be why the trace failed, or was only approximate.
    std::optional<CallStack> loop_to_blame() const;

    /// Where a fault can be the first.
    std::vector<Site> sites;
    /// These two are in the order in which each shot has them.
    std::vector<Output> outputs;
    std::vector<Measurement> measurements;
    /// How the shots ended. One that came back to an earlier state has no ending.
    Bit returned = kFalse;
    std::vector<Panic> panics;

  private:
    /// A side as it was at the start of a loop.
    struct Snapshot {
        GuardedSide saved;
        std::map<Word, std::vector<Word>> arrays;
        std::size_t effects;
    };
    /// What is known of the running iterations of a loop.
    struct Loop {
        Bit guard;
        /// How many of them some shots have left by a random outcome.
        unsigned random_exits = 0;
        std::optional<Snapshot> before = {};
    };

    // fault_tracer.cpp
    SymbolicState& state();
    void apply(const quantum::Clifford& gate, Qubit qubit) override;
    void apply(quantum::Pauli pauli, Qubit control, Qubit target) override;
    void flip(quantum::Pauli pauli, Qubit qubit) override;
    void reset(Qubit qubit) override;
    std::span<const quantum::Strike> strikes(const quantum::Site& site) override;
    Bit where_fault_has(const quantum::Channel& channel, unsigned qubit, quantum::Pauli part);

    Bit measure(Qubit qubit, quantum::Readout readout, Word position) override;
    void record_output(std::uint32_t site, std::span<const Word> values) override;
    Callers callers() const { return {cursor_.guard, waiting_.empty()}; }
    void call_module(const ModuleCall& call, std::span<const vm::Register> arguments) override;
    void read_module(Context context, std::span<const vm::Register> results) override;
    void dispose(Context context) override;
    void end(Ending ending, const bytecode::Panic* panic) override;
    bool absorb(Cursor& other) override;

    // fault_loops.cpp
    bool arrive_at_merge_point() override;
    bool have_left_at_random(Bit guard_before);
    Snapshot snapshot();
    bool widen(const Snapshot& before, const CallStack& loop);
    Bit covers(Word before, Word now);
    Bit repeats(Snapshot& before);

    std::uint64_t channels_left_;
    const std::set<CallStack>& exact_loops_;
    SymbolicModules modules_;
    /// Where the measurement in progress reports the wrong bit.
    Bit misread_ = kFalse;
    /// The guard of each output and module call.
    std::vector<Bit> effects_;

    std::vector<bool> starts_loop_;  // By address.
    std::map<CallStack, Loop> loops_;
    std::map<std::uint32_t, CallStack> widened_;  // By the reason of the lost bits.
    std::uint64_t arrivals_ = 0;
};

}  // namespace hugrun::analysis
