#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "hugrun/extension/types.hpp"
#include "runtime/base/word.hpp"

namespace hugrun::vm {
struct Journal;
}

namespace hugrun::gpu {

/// Names a shot among those that one thread is running.
using Lane = std::uint32_t;
using Lanes = std::span<const Lane>;
inline constexpr std::size_t kMostLanes = 8192;

/// Set when the run is to end.
using StopFlag = std::atomic<bool>;

/// How long a call may go on once the flag is set, and what is then said of it.
inline constexpr int kGraceMilliseconds = 250;
inline constexpr const char* kStillRunning = "it was still running when the run was stopped";

/// A function that a program asks a module for.
struct Lookup {
    /// An id, or a name that is a checked identifier.
    std::variant<std::uint64_t, std::string> key;
    Signature signature;

    friend bool operator==(const Lookup&, const Lookup&) = default;
};

/// Whether the name may enter generated source.
bool is_identifier(std::string_view name);

/// `key` is a nat or a string. Throws `Error` for a name that is no identifier.
Lookup make_lookup(const Term& key, std::span<const Type> inputs, std::span<const Type> outputs);

/// "add" or "function 2".
std::string to_string(const Lookup& lookup);

/// What one context handle holds of one module: for each lane a state, and a call that may be unread. One
/// thread uses it. A fault throws `Error`.
///
/// Arguments and results are flat: a word for each scalar, depth first, and each lane's words in turn. Lists
/// of lanes are not empty, and hold no lane twice.
class Session {
  public:
    virtual ~Session() = default;

    /// Starts the function of this index among the module's lookups. These lanes have no unread call.
    virtual void call(std::size_t function, Lanes lanes, std::span<const Word> arguments) = 0;
    /// Returns how many lanes got through the latest `call` before it failed, if the session takes them in
    /// turn. A module with side effects whose session cannot tell is given one lane at a time.
    virtual std::optional<std::size_t> lanes_answered() const { return std::nullopt; }
    /// The lanes' results are of one type, though they may come from different calls.
    virtual void wait(Lanes lanes, std::span<Word> results) = 0;
    /// Abandons the lanes' calls and forgets their state.
    virtual void reset(Lanes lanes) noexcept = 0;
    virtual void reset_all() noexcept = 0;
    /// Says where to note what happens from now until `reset_all`, if anywhere.
    virtual void keep_journal(vm::Journal*) {}
};

/// Native code that is loaded, with the functions that a program looks up in it. Thread-safe.
class Module {
  public:
    virtual ~Module() = default;

    /// The module and the flag must outlive the session.
    virtual std::unique_ptr<Session> open(const StopFlag& stop) const = 0;
    /// How many lanes a session should be given at most.
    virtual std::size_t most_lanes() const = 0;
    /// Returns whether a call can be noticed other than by its answer, as when it prints or counts. Such a
    /// module sees each shot's calls once, even if the shot is run again.
    virtual bool has_side_effects() const { return true; }
};

}  // namespace hugrun::gpu
