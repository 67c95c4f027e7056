#include "runtime/lanes/draws.hpp"

#include <map>
#include <random>

#include "runtime/lanes/draw_kernels.hpp"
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
        for (const auto [lane, choice] : rate ? draws.hits(position, rate) : std::span<Draws::Hit>())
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

TEST_CASE("a shot draws the same in a wide group, with each instruction set, as it does alone") {
    const DrawKernels* const kernels =
        &available_draw_kernels()[GENERATE(range<std::size_t>(0, available_draw_kernels().size()))];
    const double probability = GENERATE(1e-4, 1e-3, 0.0077, 0.02, 0.5, 0.7);
    // The last of these groups ends within the last tile that there is.
    const Word first_shot = GENERATE(Word{0}, (Word{1} << 50) + 12'345, -Word{3 * 4096});
    const double active_share = GENERATE(0.7, 1.0);
    CAPTURE(kernels->name, probability, first_shot, active_share);
    constexpr Word kSeed = 0x0123456789abcdef;
    constexpr std::uint32_t kSize = 9000;
    const Rate rate(probability);
    Pool pool;
    Lanes group(pool);
    Lanes single(pool);
    group.start(first_shot, kSize);
    Draws draws(group, kSeed, kernels);
    Draws alone(single, kSeed);
    group.active = draws.below(1, active_share, group.living);
    const std::span<const Lane> listed = group.listed(group.active);
    const std::vector<Lane> active(listed.begin(), listed.end());

    const Word position = mix(first_shot, from_real(probability));
    std::map<Lane, std::uint32_t> hits;
    for (const auto [lane, choice] : draws.hits(position, rate)) REQUIRE(hits.emplace(lane, choice).second);
    const Mask below = draws.below(position, probability, group.active);
    std::mt19937_64 random(1);
    std::vector<double> probabilities;
    for (const Lane lane : active)
        probabilities.push_back(lane % 4 == 0 ? static_cast<double>(random() % 5) / 4
                                              : 0x1p-64 * static_cast<double>(random()));
    std::vector<Word> ones(group.words());
    draws.below(position, active, probabilities, ones.data());

    std::map<Lane, std::uint32_t> expected_hits;
    std::vector<Word> expected_ones(group.words());
    std::size_t mismatches = 0;
    for (std::size_t i = 0; const Lane lane : active) {
        single.start(first_shot + lane, 1);
        for (const Draws::Hit& hit : alone.hits(position, rate)) expected_hits[lane] = hit.choice;
        if (alone.below(position, probability, single.active).empty() == below.contains(lane)) ++mismatches;
        if (!alone.below(position, probabilities[i++], single.active).empty())
            expected_ones[lane / 64] |= Word{1} << lane % 64;
    }
    CHECK(hits == expected_hits);
    CHECK(ones == expected_ones);
    CHECK(mismatches == 0);
}

}  // namespace hugrun::test
