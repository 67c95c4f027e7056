#include "runtime/base/control_group.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>

namespace hugrun {

std::size_t control_group_memory_limit(const std::string& root) {
    std::size_t least = SIZE_MAX;
    std::ifstream groups(root + "/proc/self/cgroup");
    // Each line is ID:CONTROLLERS:PATH. That of version 2 names no controllers.
    for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                            std::getline(groups, controllers, ':') &&
                                            std::getline(groups, path);) {
        if (!controllers.empty() && controllers != "memory") continue;
        const std::string mount = root + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
        const char* const file = controllers.empty() ? "/memory.max" : "/memory.limit_in_bytes";
        for (std::string folder = mount + (path == "/" ? "" : path); folder.size() >= mount.size();
             folder.resize(folder.rfind('/'))) {
            if (std::size_t allowed = 0; std::ifstream(folder + file) >> allowed)
                least = std::min(least, allowed);
        }
    }
    return least;
}

}  // namespace hugrun
