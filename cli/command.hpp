// cli: the `hugrun` command, as a library that the native program and the Python package both link. Start at
// command_line.cpp, which finds the subcommand and reports failures, and then read run.cpp.
//
// To add a subcommand, add a source that builds a `Command` and defines a `Registration` for it. A command
// that runs a program takes its flags from `ProgramFlags` and `RunFlags`, as faults.cpp does. To add a flag
// that Python should have too, add a row to runtime/program/options.cpp.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace hugrun::cli {

enum class ExitStatus : std::uint8_t { Success, Failure, WrongUsage };

/// One flag of a command or, if its name has no dashes, a positional argument. Only `parser.cpp` sees the
/// argument parser, whose header is slow to compile.
struct Flag {
    /// Says where the value goes. A flag for a vector may be repeated, and one for a bool takes no value.
    using Target = std::variant<bool*, std::uint64_t*, std::optional<std::uint64_t>*, std::string*,
                                std::optional<std::string>*, std::vector<std::string>*>;

    std::string name;
    /// What stands for the value in the help.
    std::string placeholder;
    std::string help;
    Target target;
    /// If this is not empty, the value must be one of these.
    std::vector<std::string> choices = {};
    /// Whether a flag must be given.
    bool required = false;
    /// A positional argument is required unless this is set.
    bool may_be_absent = false;
};

/// A subcommand. `run` owns the values that `flags` point to, and may throw `Error` or `WrongUsage`.
struct Command {
    std::string name;
    std::string help;
    std::vector<Flag> flags;
    std::function<ExitStatus()> run;
};

/// A mistake in the command line. It ends the command with status 2.
struct WrongUsage : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The source of each command defines one of these, which adds the command to `hugrun`.
struct Registration {
    explicit Registration(Command (*make)()) noexcept : make(make), next(std::exchange(first, this)) {}

    static inline const Registration* first = nullptr;
    Command (*make)();
    const Registration* next;
};

}  // namespace hugrun::cli
