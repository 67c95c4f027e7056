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

/// A cell, and what it should hold in each lane.
struct Modelled {
    Cell cell;
    std::vector<Word> values;
};

TEST_CASE("random operations on cells give what they give lane by lane") {
    const std::uint32_t size = GENERATE(70, 1100);
    const Word seed = GENERATE(range(0, 6));
    CAPTURE(size, seed);
    const Operation operations[] = {
        {[](Word a, Word b) { return a + b; },
         [](const Word* a, const Word* b, Word* out) { std::transform(a, a + 64, b, out, std::plus()); }},
        {[](Word a, Word b) { return 2 * a + b; }},
        {[](Word a, Word b) { return a ^ b; }},
        {[](Word a, Word b) { return (a + b) % 5; }},
        {[](Word a, Word b) { return a >> 1 & b; }},
        {[](Word a, Word b) -> Word { return a < b ? 1 : 0; }},
    };
    Pool pool;
    Lanes lanes(pool);
    lanes.start(0, size);
    std::mt19937_64 random(seed);
    const auto model = [&](const auto& compute) {
        std::vector<Word> values(size);
        lanes.active.for_each_lane([&](Lane lane) { values[lane] = compute(lane); });
        return values;
    };
    const auto new_bit = [&] {
        const Word one_in = 2 + random() % 3 * 20;
        const std::vector<Word> values = model([&](Lane) { return random() % one_in == 0 ? 1 : 0; });
        return Modelled{lanes.for_each_lane([&](Lane lane) { return values[lane]; }), values};
    };
    std::vector<Modelled> registers(4, {{3}, std::vector<Word>(size, 3)});
    std::size_t tables = 0;
    for (int step = 0; step < 300; ++step) {
        // A side computes a value, and then merges with the other lanes.
        lanes.active = lanes.living;
        const Mask side = random() % 2 == 0 ? lanes.living : lanes.partition(new_bit().cell)[random() % 2];
        if (side.empty()) continue;
        lanes.active = side;
        const Modelled a = registers[random() % registers.size()];
        const Modelled b = random() % 2 == 0 ? new_bit() : registers[random() % registers.size()];
        const Operation operation = operations[random() % std::size(operations)];
        Modelled result{lanes.apply(operation, a.cell, b.cell),
                        model([&](Lane lane) { return operation.scalar(a.values[lane], b.values[lane]); })};
        if (const Word highest = std::ranges::max(result.values); step % 5 == 0 && highest < 100) {
            std::vector<Word> entries(highest + 1);
            for (Word& entry : entries) entry = random() % 7;
            result = {lanes.look_up(result.cell, entries),
                      model([&](Lane lane) { return entries[result.values[lane]]; })};
        } else if (step % 5 == 1) {
            result = {lanes.select(result.cell, a.cell, b.cell),
                      model([&](Lane lane) { return (result.values[lane] != 0 ? a : b).values[lane]; })};
        } else if (step % 5 == 2) {
            result = new_bit();
        }
        tables += result.cell.is_table() ? 1 : 0;

        std::map<Word, std::vector<Lane>> expected;
        side.for_each_lane([&](Lane lane) { expected[result.values[lane]].push_back(lane); });
        std::map<Word, std::vector<Lane>> found;
        for (const Lanes::Class& each : lanes.classes(result.cell))
            REQUIRE(found.emplace(each.value, lanes_of(each.mask, size)).second);
        REQUIRE(found == expected);
        REQUIRE(result.cell.is_uniform() == (expected.size() == 1));
        REQUIRE(lanes_of(lanes.partition(result.cell)[0], size) == expected[0]);

        Modelled& target = registers[random() % registers.size()];
        lanes.blend(target.cell, result.cell, side, lanes.living);
        side.for_each_lane([&](Lane lane) { target.values[lane] = result.values[lane]; });
        lanes.active = lanes.living;
        REQUIRE(model([&](Lane lane) { return target.cell.at(lane); }) == target.values);
        if (step % 25 == 0) registers.assign(4, new_bit());
    }
    if (size > 1000) CHECK(tables > 10);
}

TEST_CASE("a syndrome and a counter stay tables") {
    Pool pool;
    Lanes lanes(pool);
    lanes.start(0, 4096);
    std::mt19937_64 random(1);
    const auto new_bit = [&] { return lanes.for_each_lane([&](Lane) { return random() % 2; }); };
    Cell syndrome;
    for (std::size_t i = 0; i < Cell::kMostRows; ++i)
        syndrome = lanes.apply({[](Word a, Word b) { return 2 * a + b; }}, syndrome, new_bit());
    CHECK(syndrome.is_table());
    Cell counter;
    for (int i = 0; i < 200; ++i)
        counter = lanes.apply({[](Word a, Word b) { return a + b; }}, counter, new_bit());
    CHECK(counter.is_table());
}

}  // namespace
}  // namespace hugrun::lanes
