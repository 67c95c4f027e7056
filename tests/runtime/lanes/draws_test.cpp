#include "runtime/lanes/draws.hpp"

#include "tests/runtime/programs.hpp"

namespace hugrun::test {

using namespace lanes;

TEST_CASE("draws are Philox's") {
    // The known answer of Philox4x32-10 for a zero counter and key, from its authors' test vectors.
    CHECK(random_block(0, 0, 0) == std::array<Word, 2>{0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c});
}

TEST_CASE("faults and outcomes come at their probability, independently for neighbouring shots") {
    const double probability = GENERATE(0.0, 1e-5, 1e-3, 0.03, 1 / 3.0, 0.5, 0.9, 1.0);
    CAPTURE(probability);
    Pool pool;
    Lanes group(pool);
    group.start(12'345, 10'000);
    Draws draws(group, 7);
    const Rate rate(probability);
    const std::size_t rounds = probability < 0.01 ? 2000 : 40;
    std::size_t singles[2] = {};
    std::size_t pairs[2] = {};
    for (Word position = 0; position < 100 * rounds; position += 100) {
        std::vector<Lane> found[2];
        for (const auto [lane, choice] : rate ? draws.hits(position, rate) : std::vector<Draws::Hit>())
            found[0].push_back(lane);
        std::ranges::sort(found[0]);
        REQUIRE(std::ranges::adjacent_find(found[0]) == found[0].end());
        draws.below(position, probability, group.active).for_each_lane([&](Lane lane) {
            found[1].push_back(lane);
        });
        for (const int kind : {0, 1}) {
            singles[kind] += found[kind].size();
            for (std::size_t i = 1; i < found[kind].size(); ++i)
                pairs[kind] += (found[kind][i] ^ found[kind][i - 1]) == 1 ? 1 : 0;
        }
    }
    for (const int kind : {0, 1}) {
        CHECK(is_plausible(singles[kind], 10'000 * rounds, probability));
        CHECK(is_plausible(pairs[kind], 5'000 * rounds, probability * probability));
    }
}

}  // namespace hugrun::test
