#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <vector>

namespace hugrun {

/// Returns the amount of work to do, which is a hundredth of the real amount in a rehearsal.
inline std::size_t work_size(std::size_t real) {
    const char* rehearse = std::getenv("REHEARSE");
    return rehearse != nullptr && *rehearse != '\0' ? real / 100 : real;
}

/// Does some work, and returns the microseconds for one of its items.
using Timer = std::function<double()>;

inline Timer timer(std::int64_t items, std::function<void()> work) {
    return [items, work = std::move(work)] {
        const auto start = std::chrono::steady_clock::now();
        work();
        return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
               static_cast<double>(items);
    };
}

/// Runs the timers in turn, five times, and returns the median of each.
inline std::vector<double> medians(const std::vector<Timer>& timers) {
    std::vector<std::array<double, 5>> times(timers.size());
    for (std::size_t round = 0; round < 5; ++round) {
        for (std::size_t i = 0; i < timers.size(); ++i) times[i][round] = timers[i]();
    }
    std::vector<double> found;
    for (std::array<double, 5>& each : times) {
        std::ranges::sort(each);
        found.push_back(each[2]);
    }
    return found;
}

}  // namespace hugrun
