#include "runtime/base/memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace hugrun {

std::size_t memory_limit() {
    static const std::size_t limit = [] {
        const std::size_t physical =
            static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
        std::size_t allowed = 0;
        return std::ifstream("/sys/fs/cgroup/memory.max") >> allowed ? std::min(allowed, physical) : physical;
    }();
    return limit;
}

}  // namespace hugrun
