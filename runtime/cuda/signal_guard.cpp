#include "runtime/cuda/signal_guard.hpp"

#include <dlfcn.h>

#include <condition_variable>
#include <csignal>
#include <map>
#include <mutex>

namespace hugrun::cuda {
namespace {

const void* library_of(const void* function) {
    Dl_info info = {};
    return dladdr(function, &info) != 0 ? info.dli_fbase : nullptr;
}

/// Puts back the handlers that the library has replaced. With `remembers`, any other handler is taken to be
/// the process's own. Compilations on several threads share what is remembered.
void restore_handlers(const void* library, bool remembers) {
    static std::mutex mutex;
    static std::map<int, struct sigaction> own = {{SIGINT, {}}, {SIGTERM, {}}};
    const std::lock_guard lock(mutex);
    for (auto& [signal, action] : own) {
        struct sigaction present = {};
        sigaction(signal, nullptr, &present);
        const bool is_foreign = library_of(reinterpret_cast<const void*>(present.sa_handler)) == library;
        if (remembers && !is_foreign) action = present;
        // When NVRTC puts a handler back itself, it changes the flags.
        if (is_foreign || (present.sa_handler == action.sa_handler && present.sa_flags != action.sa_flags))
            sigaction(signal, &action, nullptr);
    }
}

}  // namespace

SignalGuard::SignalGuard(const void* function) {
    const void* const library = library_of(function);
    restore_handlers(library, true);
    watcher_ = std::jthread([library](const std::stop_token& token) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any stopped;
        while (!stopped.wait_for(lock, token, std::chrono::milliseconds(1),
                                 [&] { return token.stop_requested(); }))
            restore_handlers(library, false);
        restore_handlers(library, false);
    });
}

}  // namespace hugrun::cuda
