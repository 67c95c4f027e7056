#include "runtime/base/threads.hpp"

#include <omp.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>

namespace hugrun {
namespace {

/// Returns the bytes of address space that the caps leave.
std::size_t free_addresses() {
    std::size_t least = SIZE_MAX;
    // Each cap has a column of /proc/self/statm that counts the pages which it limits.
    for (const auto& [resource, column] : {std::pair(RLIMIT_AS, 0), std::pair(RLIMIT_DATA, 5)}) {
        rlimit cap = {};
        if (getrlimit(resource, &cap) != 0 || cap.rlim_cur == RLIM_INFINITY) continue;
        std::ifstream counts("/proc/self/statm");
        std::size_t pages = 0;
        for (int i = 0; i <= column; ++i) counts >> pages;
        least = std::min(least, cap.rlim_cur - std::min(cap.rlim_cur, pages * sysconf(_SC_PAGESIZE)));
    }
    return least;
}

std::size_t addresses_for_thread() {
    // glibc reserves this much for each thread's heap.
    constexpr std::size_t kHeap = std::size_t{64} << 20;
    pthread_attr_t defaults;
    std::size_t stack = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(&defaults, &stack);
    pthread_attr_destroy(&defaults);
    return stack + kHeap;
}

}  // namespace

unsigned usable_threads(unsigned requested) {
    // The new threads may take the two fifths that `memory_limit` does not promise to the simulators.
    static const std::size_t most = 1 + free_addresses() / 5 * 2 / addresses_for_thread();
    const std::size_t wanted = requested != 0 ? requested : static_cast<unsigned>(omp_get_max_threads());
    return static_cast<unsigned>(std::min(wanted, most));
}

}  // namespace hugrun
