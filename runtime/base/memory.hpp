#pragma once

#include <cstddef>

namespace hugrun {

/// Returns the bytes that this process may use: the least of the machine's memory, its control group's limit,
/// and what `ulimit -v` and `ulimit -d` leave for large states.
std::size_t memory_limit();

}  // namespace hugrun
