#pragma once

#include "hugrun/runtime/program.hpp"

namespace hugrun {

/// A fault of the noise, in a form in which it can be made to strike again.
struct FaultAtSite {
    /// Identifies one pass of one noise channel within a shot. It depends on the program and the noise model.
    std::uint64_t site = 0;
    /// The fault's `TraceEvent::name`.
    std::string name;

    friend bool operator==(const FaultAtSite&, const FaultAtSite&) = default;
};

/// One thing that happened in a shot.
struct TraceEvent {
    enum class Kind : std::uint8_t { Allocate, Gate, Fault, Measure, Reset, Free, Call, Output, End };

    Kind kind;
    /// A gate's or an op's name, a function's name, an output's tag, or `return`, `exit` or `panic`. A gate
    /// has a `C` in front for each control that a modifier added. A fault has a letter for each qubit, or is
    /// `flip` if a measurement reports the wrong bit.
    std::string name;
    /// Controls come first. Each allocation takes the lowest free number.
    std::vector<std::uint64_t> qubits = {};
    /// A gate's angles in half-turns, what a measurement reported, a call's results, an output's value, the
    /// values that were returned, or the code of an exit or a panic.
    std::optional<Datum> value = {};
    /// An index of `ShotTrace::stacks`.
    std::uint32_t stack = 0;
    /// What caused a fault, such as `after CX`; a call's arguments, as a JSON list; or the message of an exit
    /// or a panic.
    std::string detail = {};
    /// It is set for a fault of the noise, and not for one that the program applies with
    /// `hugrun.noise.fault`.
    std::optional<std::uint64_t> site = {};

    /// A gate applies the gate of this name to its last qubits, under the control of so many first ones.
    std::string target = {};
    std::uint32_t controls = 0;
    /// Whether it is a release, or a measurement that releases its qubit.
    bool frees_qubit = false;
};

/// All that happened in one shot, in order.
struct ShotTrace {
    std::uint64_t seed = 0;
    std::uint64_t shot = 0;
    std::vector<TraceEvent> events;
    /// The distinct call stacks of the events, each with its innermost frame first.
    std::vector<std::vector<StackFrame>> stacks;
    /// The shot as an ordinary run delivers it. It is absent if the shot was stopped, or had too many events.
    std::optional<Shot> result;
    /// What the user should know about this trace, such as how many faults were removed.
    std::vector<std::string> notes;

    /// Returns the frame that an event is charged to: the innermost one with a line of the user's own source,
    /// or else the innermost one. It is null if the event has no place.
    const StackFrame* frame_of(const TraceEvent& event) const;
    /// Returns that frame's `file:line`, if the program was compiled with source lines.
    std::optional<std::string> source_of(const TraceEvent& event) const;
};

struct TraceOptions {
    /// Returns the number of events at which a trace ends, without a result. It depends on the memory.
    static std::size_t most_events();

    /// The options of the run that the shot is from. The shot is `shot_offset`, and `shots` is ignored.
    RunOptions run;
    /// If this is set, exactly these faults strike, and none is drawn.
    std::optional<std::vector<FaultAtSite>> faults;
    /// If there are any, the shot *fails* when an output with one of these tags is not all zeros. Faults are
    /// then removed for as long as it still fails and ends as it did, until no single one can be.
    std::vector<std::string> shrink;
    /// A shot does not count as failing if an output with one of these tags is not all zeros.
    std::vector<std::string> discards;
};

/// Runs one shot, without those before it, and returns what happened. Throws `Error` if it is to be shrunk
/// and does not fail, or fails without any fault.
ShotTrace trace_shot(const Program& program, const TraceOptions& options);

/// Returns the kind's name in lower case.
std::string_view to_string(TraceEvent::Kind kind);
/// These two return one line, without its line break: for people, and as a JSON object.
std::string to_string(const ShotTrace& trace, const TraceEvent& event);
std::string to_json(const ShotTrace& trace, const TraceEvent& event);
/// Returns the shortest JSON object that `read_faults` takes for this fault.
std::string to_json(const FaultAtSite& fault);
/// Returns the faults among lines of JSON, as `to_json` writes them. Errors name `subject` and the line.
std::vector<FaultAtSite> read_faults(std::string_view lines, const std::string& subject);

/// Draws the shot as a circuit with its faults marked, in SVG. A shot that is too large for that gets a map
/// of the whole circuit, and a close-up of each fault.
std::string draw_trace(const ShotTrace& trace);

}  // namespace hugrun
