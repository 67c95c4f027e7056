#pragma once

#include <cstddef>

namespace hugrun {

/// Returns the bytes that this process may use: the machine's memory, or its control group's limit if that is
/// less.
std::size_t memory_limit();

}  // namespace hugrun
