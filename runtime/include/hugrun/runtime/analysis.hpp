#pragma once

#include "hugrun/runtime/program.hpp"

namespace hugrun {

struct CircuitOptions {
    /// It may not have `p_leak`. What Stim lacks of a `model` is approximated, with a note.
    Noise noise;
    Platform platform = Platform::Helios;
    /// The program's arguments, as `RunOptions` has them.
    std::map<std::string, std::string> arguments;
    /// Tags of outputs. Each bool in them is one detector, or one observable, in the order of output.
    std::vector<std::string> detectors;
    std::vector<std::string> observables;
    /// Also traces the bits that go to the module `cudaq-qec`. If the program retries or exits when a check
    /// on its measurements fails, the circuit is that of the accepted attempt, without the faults that are
    /// rejected.
    bool for_decoder = false;
    /// Set this, from any thread, and the tracing soon throws `Error`.
    const std::atomic<bool>* stop = nullptr;
    /// Writes gates that are not Clifford with the instructions that Clifft and Tsim add to Stim's, and does
    /// not refuse them. It has no effect with `for_decoder`.
    bool allows_non_clifford = false;
};

/// A bit that is the sum, modulo 2, of some of a shot's measurements.
struct Parity {
    /// The measurements' indices in the circuit, in rising order.
    std::vector<std::uint32_t> measurements;
    bool is_inverted = false;
};

/// A call of the module `cudaq-qec`.
struct TracedCall {
    enum class Kind : std::uint8_t { Enqueue, GetCorrections, Reset };

    Kind kind;
    std::uint64_t decoder;
    /// Each open context has its own buffers.
    std::uint64_t context;
    /// How many bits are enqueued, or corrections asked for.
    std::uint64_t size = 0;
    /// The bits that are enqueued, from bit 0 on.
    std::vector<Parity> bits = {};
    /// Where the program makes the call, in words for people.
    std::string place = {};
};

struct Circuit {
    /// The circuit in Stim's format.
    std::string text;
    /// What the user should know of how it differs from the program. The text has them as comments.
    std::vector<std::string> notes;
    std::vector<Parity> detectors;
    std::vector<Parity> observables;
    /// The calls in program order, if `for_decoder` is set.
    std::vector<TracedCall> decoder_calls;
    /// With `for_decoder`, a circuit ends where a program that has read its corrections stops being one. This
    /// is then the reason.
    std::string left_out;
    /// With `for_decoder`, the parities that decide whether an attempt is accepted and are certain without
    /// noise. If there are any, the text after them is the circuit with the rejected faults too.
    std::vector<Parity> checks;
    std::string text_with_rejected_faults;
};

/// Returns the circuit that a program performs, for all outcomes of its measurements. No module is called:
/// `cudaq-qec` never asks for a correction, and what others answer is unknown. Throws `Error`, with the
/// place, for a program that is no such circuit.
Circuit trace_circuit(const Program& program, const CircuitOptions& options);

struct FaultCheckOptions {
    /// The tags of the outputs that no fault should change. All fault-free shots must agree on them.
    std::vector<std::string> outputs;
    /// A shot that exits, or that outputs anything but zeros with one of these tags, is discarded.
    std::vector<std::string> discards;
    /// Faults are those to which this, or the program's own noise, gives any probability.
    Noise noise = {.p_1q = 0.001, .p_2q = 0.001, .p_meas = 0.001, .p_init = 0.001};
    Platform platform = Platform::Helios;
    std::map<std::string, std::string> arguments;
    /// How many fault-free shots are sampled.
    std::uint64_t shots = 1024;
    /// In how many of the shots that come by its place each fault is tried, those on distinct paths first.
    std::uint64_t repeats = 32;
    std::uint64_t seed = 0;
    /// How many threads run shots, or 0 for one per processor.
    unsigned threads = 0;
    /// Set this, from any thread, and the check soon throws `Error`.
    std::atomic<bool>* stop = nullptr;
};

/// A single fault that changed a chosen output.
struct HarmfulFault {
    /// A gate's name, or `reset` (an allocation too), `measure` or `noise`.
    std::string operation;
    /// Each allocation takes the lowest free number.
    std::vector<std::uint64_t> qubits;
    /// A letter of IXYZ for each qubit. Empty if a measurement reports the wrong bit.
    std::string paulis;
    /// Whether the fault strikes before the operation, and not after it.
    bool is_before = false;
    /// A sampled fault-free shot in which it does harm, if there is one, and how many places for faults that
    /// shot passes first.
    std::optional<std::uint64_t> shot;
    std::uint64_t step = 0;
    /// If there is no such shot, this may be what the measurements report in a shot that it harms, as 0s and
    /// 1s.
    std::string outcomes;
    /// The operation's call stack, innermost first.
    std::vector<StackFrame> place;
    /// What the fault led to, in words for people.
    std::string effect;
};

struct FaultReport {
    /// How many distinct faults there are, and on how many distinct paths of fault-free shots.
    std::uint64_t faults = 0;
    std::uint64_t paths = 0;
    /// How many shots were run with a fault, and how many of those were discarded.
    std::uint64_t trials = 0;
    std::uint64_t discarded = 0;
    /// The faults that do harm, in the order of their steps.
    std::vector<HarmfulFault> harmful;
    /// Empty if every fault was checked for all outcomes of the measurements. Otherwise this says why not,
    /// and there may be harmful faults that are not listed.
    std::string not_covered;
    /// A clause on each way in which the faults that were tried differ from the noise model's.
    std::vector<std::string> notes;

    bool has_passed() const { return harmful.empty() && not_covered.empty(); }
};

/// Finds the single faults that do harm for any outcomes of the program's measurements. Throws `Error` if
/// fault-free shots panic, disagree on the outputs or are all discarded.
FaultReport check_single_faults(const Program& program, const FaultCheckOptions& options);

/// Describes the fault for people.
std::string to_string(const HarmfulFault& fault);
/// Returns a line on what was tried and found, after one for each note.
std::string summarise(const FaultReport& report);

}  // namespace hugrun
