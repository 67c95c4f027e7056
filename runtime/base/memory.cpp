#include "runtime/base/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/base/control_group.hpp"

namespace hugrun {

std::size_t memory_limit() {
    static const std::size_t limit = [] {
        const std::size_t physical =
            static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
        std::size_t least = std::min(physical, control_group_memory_limit());
        // These caps count addresses and not pages in use, and a vector that doubles has its old addresses
        // and its new ones for a moment.
        for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
            if (rlimit cap = {}; getrlimit(resource, &cap) == 0)
                least = std::min<std::size_t>(least, cap.rlim_cur / 5 * 3);
        }
        return least;
    }();
    return limit;
}

}  // namespace hugrun
