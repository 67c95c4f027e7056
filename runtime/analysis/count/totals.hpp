#pragma once

#include <algorithm>
#include <cstdint>

namespace hugrun::analysis {

/// Adds up one count over some shots.
struct Totals {
    std::uint64_t shots = 0;
    /// It is exact up to 2^64, so it does not depend on how the shots were grouped.
    long double sum = 0;
    std::uint64_t min = UINT64_MAX;
    std::uint64_t max = 0;

    /// Returns the totals of shots that all have the same count.
    static Totals of(std::uint64_t shots, std::uint64_t count) {
        return {shots, static_cast<long double>(shots) * count, count, count};
    }

    void add(const Totals& other) {
        shots += other.shots;
        sum += other.sum;
        min = std::min(min, other.min);
        max = std::max(max, other.max);
    }
};

}  // namespace hugrun::analysis
