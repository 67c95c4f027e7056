#pragma once

#include <atomic>

namespace hugrun {

/// This flag is set when a run is to end early.
using StopFlag = std::atomic<bool>;

/// Long work throws this once it sees that the run's stop flag is set.
struct Stopped {};

}  // namespace hugrun
