#pragma once

#include <mutex>

#include "runtime/modules/module.hpp"

/// Keeps shots from sharing the global variables of a module at the same moment.
namespace hugrun::modules {

using GlobalsLock = std::unique_lock<std::recursive_timed_mutex>;

/// Waits until no other thread has a context in a module whose state may be global. One lock serves all such
/// modules, so shots that use several cannot deadlock. Throws `Error` if the flag is set meanwhile.
GlobalsLock lock_globals(const StopFlag& stop);

/// Returns a module that runs one lane at a time, and finishes each call before it returns. A context holds
/// the lock from its first call until it is released, so what one call leaves in a global is there for the
/// next. `result_words` has the length of each function's result.
std::unique_ptr<const Module> one_shot_at_a_time(std::unique_ptr<const Module> module,
                                                 std::vector<std::size_t> result_words);

/// Returns the note that tells the user why a module is slow, and what to do about it.
std::string note_on_globals(const std::string& path, std::span<const std::string> variables);

/// A flag that is never set, for a caller that makes one call at a time and may move between threads. Its
/// sessions do not take the lock.
inline const StopFlag kSoleCaller = false;

}  // namespace hugrun::modules
