#pragma once

#include <thread>

namespace hugrun::cuda {

/// While NVRTC compiles, it handles Ctrl-C and SIGTERM by ending the whole process with status 4, which would
/// take a Python session with it. It has no option against that. So for as long as one of these lives, a
/// thread puts the process's own handlers back within a millisecond of their being replaced.
class SignalGuard {
  public:
    /// Only handlers in the same shared library as `function` are removed.
    explicit SignalGuard(const void* function);

  private:
    std::jthread watcher_;
};

}  // namespace hugrun::cuda
