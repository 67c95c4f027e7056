#pragma once

#include <cstddef>
#include <string>

namespace hugrun {

/// Returns the least limit on memory, in bytes, of this process's control group and of those above it, or
/// `SIZE_MAX` if there is none. Slurm and systemd set theirs on such a group. `root` is put before each path.
std::size_t control_group_memory_limit(const std::string& root = "");

}  // namespace hugrun
