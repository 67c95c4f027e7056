#pragma once

#include <atomic>

namespace hugrun::python {

/// Lets one Python thread stop what another is running.
struct StopRequest {
    std::atomic<bool> is_set = false;
};

}  // namespace hugrun::python
