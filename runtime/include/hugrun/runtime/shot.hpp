#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "hugrun/graph/diagnostic.hpp"

namespace hugrun {

/// Something a program outputs or returns. Arrays and tuples are lists. Any other sum but `bool` is a list
/// of its tag and its fields. What has no outside form, such as a qubit, is the name of its type.
struct Datum {
    using List = std::vector<Datum>;

    std::variant<bool, std::int64_t, std::uint64_t, double, std::string, List> value;

    friend bool operator==(const Datum&, const Datum&) = default;
};

struct Output {
    std::string tag;
    Datum datum;

    friend bool operator==(const Output&, const Output&) = default;
};

enum class Ending : std::uint8_t {
    Returned,
    /// The program ended this shot early. Later shots still run.
    Exited,
    /// A panic ends the run, so this shot is its last.
    Panicked,
};

/// A call that was in progress at a panic, or the op that panicked.
struct StackFrame {
    std::string function;
    Node node;
    std::optional<SourceLine> source;

    friend bool operator==(const StackFrame&, const StackFrame&) = default;
};

/// What one run of a program's entry point gave.
struct Shot {
    std::uint64_t index = 0;
    /// The outputs in program order. Tags may repeat.
    std::vector<Output> outputs;
    Ending ending = Ending::Returned;
    Datum::List returned;
    /// An exit's signal, or a panic's code: its signal plus 1000, or one of the runtime's own.
    std::uint64_t code = 0;
    std::string message;
    /// A panic's call stack, innermost first. A very deep one keeps its ends, and counts the calls between.
    std::vector<StackFrame> stack;
    std::uint64_t calls_left_out = 0;

    friend bool operator==(const Shot&, const Shot&) = default;
};

/// Writes floats with a point (`2.0`), and those that JSON lacks as `NaN`, `Infinity` and `-Infinity`.
std::string to_json(const Datum& datum);

/// Returns an array of `[tag, value]`, which may end with `["return", [VALUES]]`, `["exit: MESSAGE", SIGNAL]`
/// or
/// `["panic: MESSAGE", CODE]`.
std::string to_json(const Shot& shot);

/// Returns "in FUNCTION, at PLACE".
std::string to_string(const StackFrame& frame);

/// Returns a report for people: the shot's index, the code, the message and a line for each frame.
std::string describe_panic(const Shot& shot);

}  // namespace hugrun
