// runtime/modules: what a program calls through `tket.gpu` and `tket.wasm`, whatever kind of module that is.
//
// Start with `Module` and `Session` below. `Linker` (linker.hpp) gathers the functions that a program looks
// up, and finds and loads their modules. `Contexts` (contexts.hpp) sends a running group's calls to sessions,
// and `CallLog` (call_log.hpp) replays the answers when a group is run again.
//
// To add a built-in module, implement `Module` and `Session` in a folder above this one, describe it with a
// `BuiltInModule`, and register that in `ops::link_modules`. A new kind of file goes into `gpu::Loader`.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "hugrun/extension/types.hpp"
#include "runtime/base/stopped.hpp"
#include "runtime/base/word.hpp"

namespace hugrun::modules {

struct Journal;

/// A lane is a shot's index in the group that one thread is running.
using Lane = std::uint32_t;
using Lanes = std::span<const Lane>;
inline constexpr std::size_t kMostLanes = 8192;

/// A call may go on for this long after the stop flag is set. It then fails with this message.
inline constexpr int kGraceMilliseconds = 250;
inline constexpr const char* kStillRunning = "it was still running when the run was stopped";

/// A function that a program asks a module for.
struct Lookup {
    /// This is the function's id, or its name, which has been checked to be an identifier.
    std::variant<std::uint64_t, std::string> key;
    Signature signature;

    friend bool operator==(const Lookup&, const Lookup&) = default;
};

/// Returns whether the name is a C identifier, and so is safe to write into generated source.
bool is_identifier(std::string_view name);

/// Makes a lookup from a `key` that is a nat or a string. Throws `Error` for a name that is no identifier.
Lookup make_lookup(const Term& key, std::span<const Type> inputs, std::span<const Type> outputs);

/// Returns the function's name for a message, such as "add" or "function 2".
std::string to_string(const Lookup& lookup);

/// A session is one context's use of one module, on one thread. For each lane it keeps the module's state and
/// at most one call whose result has not been read. Its methods throw `Error` when the module fails.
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
    /// Waits for the lanes' results. They are all of one type, though they may come from different calls.
    virtual void wait(Lanes lanes, std::span<Word> results) = 0;
    /// Abandons the lanes' calls and forgets their state.
    virtual void reset(Lanes lanes) noexcept = 0;
    virtual void reset_all() noexcept = 0;
    /// Sets the journal in which decoders record their calls until `reset_all`. It may be null.
    virtual void keep_journal(Journal*) {}
};

/// A module is loaded code, with the functions that a program looks up in it. It is thread-safe.
class Module {
  public:
    virtual ~Module() = default;

    /// Opens a session. The module and the flag must outlive the session.
    virtual std::unique_ptr<Session> open(const StopFlag& stop) const = 0;
    /// Returns the most lanes that a session should be given at once.
    virtual std::size_t most_lanes() const = 0;
    /// Returns whether a call can be noticed other than by its answer, as when it prints or counts. Such a
    /// module sees each shot's calls once, even if the shot is run again.
    virtual bool has_side_effects() const { return true; }
};

}  // namespace hugrun::modules
