// runtime/program: the runtime as its users see it. This folder implements the public headers in
// include/hugrun/runtime/. Start at program.cpp, where `Program` lowers a graph and runs it. The other files
// deliver results (batch, shot, counts, b8), describe a program without running it (survey, description) and
// examine the machine (health).
//
// To add an option, add a field to `RunOptions` or `SimulationOptions` and a row to the table in options.cpp,
// then run `make generate`. The row gives the command its flag and help, Python its
// keyword and type, the manual its line in docs/reference/options.md, and every caller its range check.

#pragma once

#include <limits>

#include "hugrun/runtime/program.hpp"

namespace hugrun {

/// What an option is about. A command or a Python function takes all the options of the topics that concern
/// it, so a new option reaches them without being named.
enum class Topic : std::uint8_t {
    /// How many shots run, and which.
    Shots,
    Arguments,
    Noise,
    /// What holds the quantum state.
    Simulation,
    /// What is reported of each shot.
    Outputs,
    /// How the work is shared out, which never changes a result.
    Work,
    Time,
    // The remaining topics concern loading a program. In Python they are the keywords of `load`.
    Entry,
    Modules,
    Device,
    Extensions,
};

/// The types of value that an option may have. Each has a function that stores a value in `RunOptions`. That
/// function is null if the command and Python read the value themselves, as they do when loading a program.
namespace option {

template <class Value>
using Setter = void (*)(RunOptions& options, Value value);

struct Whole {
    std::uint64_t least = 0;
    std::uint64_t most = UINT64_MAX;
    /// Whether the flag also takes 0, which stands for the default.
    bool is_zero_the_default = false;
    /// Returns nothing if the option is not set.
    std::optional<std::uint64_t> (*get)(const RunOptions& options) = nullptr;
    Setter<std::uint64_t> set = nullptr;

    bool accepts(std::uint64_t value) const { return value >= least && value <= most; }
    /// Describes the accepted values, as in "a whole number from 1 to 1024".
    std::string range() const;
};

struct Real {
    double least = 0;
    double most = std::numeric_limits<double>::infinity();
    bool excludes_least = false;
    /// Returns nothing if the option is not set.
    std::optional<double> (*get)(const RunOptions& options) = nullptr;
    Setter<double> set = nullptr;

    bool accepts(double value) const {
        return (excludes_least ? value > least : value >= least) && value <= most;
    }
    /// Describes the accepted values, as in "a number from 0 to 1".
    std::string range() const;
};

/// One of several names. The two functions take and give an index of `names`.
struct Choice {
    std::vector<std::string_view> names;
    std::size_t (*get)(const RunOptions& options) = nullptr;
    Setter<std::size_t> set = nullptr;
};

/// A flag that takes no value.
struct Switch {
    Setter<bool> set = nullptr;
};

/// Text that the setter interprets. It throws `Error` for text that means nothing to it.
struct Text {
    Setter<std::string> set = nullptr;
    std::string_view default_text = {};
    /// Whether the setter may read a file by that name. The command keeps a copy of one that is a pipe.
    bool may_name_file = false;
};

// The flags of the remaining types may be repeated.

struct Texts {
    Setter<std::vector<std::string>> set = nullptr;
};

struct Wholes {
    Setter<std::vector<std::uint64_t>> set = nullptr;
};

/// Texts under names, which a flag gives as `NAME=TEXT`. The setter may throw `Error`, as for `Text`.
struct NamedTexts {
    using Values = std::vector<std::pair<std::string, std::string>>;

    Setter<Values> set = nullptr;
    bool may_repeat_names = false;
};

/// Probabilities under fixed names, which a flag gives as `NAME=P,NAME=P`.
struct Probabilities {
    /// Each has an index of `names`.
    using Values = std::vector<std::pair<std::size_t, double>>;

    std::vector<std::string_view> names;
    Setter<Values> set = nullptr;
};

using Type = std::variant<Whole, Real, Choice, Switch, Text, Texts, Wholes, NamedTexts, Probabilities>;

}  // namespace option

/// A row of the table of options.
struct Option {
    /// Its name in Python and in the messages of the C++ library.
    std::string_view keyword;
    /// Such as `--shots N`, with what stands for the value in the help. It is empty if only Python has the
    /// option.
    std::string_view usage;
    /// An option with no topic has no flag and no keyword. Only C++ and the stand-in for Selene set it.
    std::optional<Topic> topic;
    option::Type type;
    /// Whole sentences that suit both the flag and the keyword. They leave out a default that `type` shows.
    /// A last sentence that starts with "In Python" is left out of the command's help.
    std::string_view help;
    /// The keyword's annotation, if Python takes more than `type` suggests. A function in
    /// python/hugrun/_run_options.py then converts such values.
    std::string_view python_type = {};

    std::string_view flag() const { return usage.substr(0, usage.find(' ')); }
    std::string_view placeholder() const { return usage.substr(std::min(flag().size() + 1, usage.size())); }
    /// Returns the default as a flag would give it, or nothing if the option is unset by default.
    std::optional<std::string> default_text() const;
};

/// Returns the table, in the order in which the help lists the options and in which they are set.
std::span<const Option> all_options();
/// Returns the row that has this keyword, which must exist.
const Option& option_named(std::string_view keyword);

/// Returns the name that `--simulator` has for it.
std::string_view name_of(Simulator simulator);

/// Throws `Error` with `Code::InvalidOption` for a value that is outside its row's range.
void check_options(const RunOptions& options);

}  // namespace hugrun
