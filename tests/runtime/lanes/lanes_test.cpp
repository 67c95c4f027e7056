// Operations on lanes against plain vectors, for masks from nearly empty to full.

#include "runtime/lanes/lanes.hpp"

#include <map>
#include <random>

#include "tests/runtime/programs.hpp"

namespace hugrun::lanes {
namespace {

std::vector<Lane> lanes_of(const Mask& mask, std::uint32_t size) {
    std::vector<Lane> found;
    for (Lane lane = 0; lane < size; ++lane) {
        if (mask.contains(lane)) found.push_back(lane);
    }
    return found;
}

TEST_CASE("a cell holds each lane's value in the narrowest form, and sorts lanes by it") {
    constexpr std::uint32_t kSize = 5000;
    const Word one_lane_in = GENERATE(1, 3, 20, 64, 500);
    const Word value_count = GENERATE(1, 2, 3, 100);
    // With the second stride, all values have the same low bits.
    const Word stride = GENERATE(1, 1024);
    CAPTURE(one_lane_in, value_count, stride);

    Pool pool;
    Lanes lanes(pool);
    lanes.start(0, kSize);
    std::mt19937_64 random(1);
    const Block chosen = lanes.new_bits();
    std::fill_n(chosen.data(), lanes.words(), 0);
    std::vector<Lane> active;
    std::map<Lane, Word> values;
    std::map<Word, std::vector<Lane>> by_value;
    for (Lane lane = 0; lane < kSize; ++lane) {
        if (random() % one_lane_in != 0) continue;
        chosen.data()[lane / 64] |= Word{1} << lane % 64;
        active.push_back(lane);
        values[lane] = 7 + stride * (random() % value_count);
        by_value[values[lane]].push_back(lane);
    }
    lanes.active = lanes.where(lanes.active, {chosen.data()});
    CHECK(std::ranges::equal(lanes.listed(lanes.active), active));

    const Cell cell = lanes.for_each_lane([&](Lane lane) { return values.at(lane); });
    CHECK(std::ranges::all_of(active, [&](Lane lane) { return cell.at(lane) == values.at(lane); }));
    CHECK(cell.is_uniform() == (by_value.size() == 1));
    CHECK(cell.is_binary() == (by_value.size() == 2));

    const std::vector<Lanes::Class> classes = lanes.classes(cell);
    REQUIRE(classes.size() == by_value.size());
    for (const Lanes::Class& each : classes) {
        const std::vector<Lane>& expected = by_value.at(each.value);
        CHECK(lanes_of(each.mask, kSize) == expected);
        CHECK(each.mask.first() == expected.front());
        CHECK(each.mask.last() == expected.back());
        lanes.within(each.mask, [&] { CHECK(lanes.agreed(cell) == each.value); });
    }
}

}  // namespace
}  // namespace hugrun::lanes
