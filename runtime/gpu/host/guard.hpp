#pragma once

#include "runtime/gpu/module_types.hpp"

/// Keeps a module's code on the host from taking the process with it. A guarded action is left without
/// unwinding, so nothing in it may own anything.
namespace hugrun::gpu {

struct CodeRange {
    bool contains(std::uintptr_t address) const { return address >= begin && address < end; }

    std::uintptr_t begin;
    std::uintptr_t end;
};

struct Watch {
    /// A call that hangs is cut short only here, where it holds none of the C library's locks.
    CodeRange code;
    const StopFlag* stop;
};

/// Installs the handlers of the signals of a crash, unless they are there. Any that does not come from a
/// guarded action goes on to the handler before.
void catch_faults();

/// Throws `Error` if the action crashes, calls `escape`, or runs on for long after the flag is set.
void run_guarded(void (*action)(void*), void* argument, const Watch& watch);

/// Returns the invalid address that ended this thread's latest guarded action, or 0 if it ended another way.
std::uintptr_t crash_address();

/// These are for a guarded action. The second leaves it if it has run too long.
[[noreturn]] void escape(const char* message);
void escape_if_overdue();

}  // namespace hugrun::gpu
