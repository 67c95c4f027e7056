#pragma once

namespace hugrun {

/// Long work throws this once it sees that the run's stop flag is set.
struct Stopped {};

}  // namespace hugrun
