// The counters of `hugrun count`, against plain arrays with an entry for each lane.

#include <random>

#include "runtime/analysis/count/depth_counter.hpp"
#include "runtime/analysis/count/lane_counter.hpp"
#include "runtime/lanes/lanes.hpp"
#include "tests/support/test.hpp"

namespace hugrun::analysis {
namespace {

/// Returns all the lanes, about half of them, or a few.
lanes::Mask random_mask(const lanes::Lanes& lanes, std::mt19937_64& random) {
    const std::uint64_t sparseness = random() % 4 * 2;
    const lanes::Block bits = lanes.new_bits();
    for (Word& word : std::span(bits.data(), lanes.words())) {
        word = ~Word{0};
        for (std::uint64_t i = 1; i < sparseness; ++i) word &= random();
    }
    const lanes::Mask mask = lanes.where(lanes.living, {bits.data()});
    return mask.empty() ? lanes.only(random() % lanes.size()) : mask;
}

void check_totals(const Totals& found, const std::vector<std::uint64_t>& counts) {
    Totals expected;
    for (const std::uint64_t count : counts) expected.add(Totals::of(1, count));
    CHECK(found.shots == expected.shots);
    CHECK(found.sum == expected.sum);
    CHECK(found.min == expected.min);
    CHECK(found.max == expected.max);
}

TEST_CASE("counts and depths under random masks are those of each lane by itself") {
    constexpr std::size_t kQubits = 7;
    std::mt19937_64 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
    lanes::Pool pool;
    lanes::Lanes lanes(pool);
    LaneCounter counter;
    DepthCounter depth(lanes);
    for (int trial = 0; trial < 200; ++trial) {
        const auto size = static_cast<std::uint32_t>(1 + random() % (trial % 2 == 0 ? 5 : 700));
        lanes.start(0, size);
        counter.start(size);
        depth.start();
        std::vector<std::uint64_t> counts(size);
        std::vector<std::uint64_t> deepest(size);
        std::vector<std::array<std::uint64_t, kQubits>> depths(size);
        for (std::uint64_t stretches = random() % 12; stretches-- > 0;) {
            const lanes::Mask mask = random_mask(lanes, random);
            const std::uint64_t amount = random() >> (24 + random() % 40);
            counter.add(mask, amount);
            mask.for_each_lane([&](lanes::Lane lane) { counts[lane] += amount; });
            for (std::uint64_t gates = random() % 20; gates-- > 0;) {
                const std::size_t a = random() % kQubits;
                const std::size_t b = (a + 1 + random() % (kQubits - 1)) % kQubits;
                lanes.within(mask, [&] { depth.add_gate(a, b); });
                mask.for_each_lane([&](lanes::Lane lane) {
                    depths[lane][a] = depths[lane][b] = std::max(depths[lane][a], depths[lane][b]) + 1;
                    deepest[lane] = std::max(deepest[lane], depths[lane][a]);
                });
            }
        }
        // A group that is given up leaves nothing behind for the next.
        if (trial % 7 == 0) continue;
        check_totals(counter.totals(), counts);
        LaneCounter tripled;
        tripled.start(size);
        tripled.add(counter, 3);
        for (std::uint64_t& count : counts) count *= 3;
        check_totals(tripled.totals(), counts);
        check_totals(depth.finish(), deepest);
    }
}

}  // namespace
}  // namespace hugrun::analysis
