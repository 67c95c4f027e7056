// The heap of a wide group, against a separate list of arrays for each lane.

#include "runtime/vm/heap.hpp"

#include <random>

#include "tests/runtime/programs.hpp"

namespace hugrun::vm {
namespace {

using lanes::Lane;
using lanes::Mask;

constexpr std::uint32_t kLength = 5;
constexpr std::uint32_t kSizes[] = {kLength};

struct Fixture {
    lanes::Pool pool;
    lanes::Lanes lanes{pool};
    Heap heap{kSizes, lanes};

    explicit Fixture(std::uint32_t size) { lanes.start(0, size); }

    template <class Test>
    Mask living_where(const Test& test) {
        lanes.active = lanes.living;
        return lanes.partition(lanes.for_each_lane([&](Lane lane) { return test(lane) ? 1 : 0; }))[1];
    }
    void run(const Mask& side) {
        lanes.active = side;
        lanes.is_alone = side.count() == lanes.living.count();
    }
};

TEST_CASE("a side that retries gets the same array as the others, and leaves its cells uniform") {
    Fixture group(1000);
    Heap& heap = group.heap;
    const Word array = heap.allocate(0);
    heap.store(array, {7});
    group.run(group.living_where([](Lane lane) { return lane % 9 == 0; }));
    heap.free(array, 0);
    REQUIRE(heap.allocate(0) == array);
    CHECK(heap.load(array).is_same({0}));
    CHECK(heap.load(array, 1) == 7);
    heap.store(array, {7});
    group.run(group.lanes.living);
    CHECK(heap.is_uniform(array, kLength));
    CHECK(heap.load(array).is_same({7}));
}

TEST_CASE("each lane sees its own arrays, whatever other sides do") {
    constexpr std::size_t kVariables = 3;
    const Word seed = GENERATE(range(0, 10));
    // Only a large group has tables.
    const std::uint32_t size = seed < 3 ? 1100 : 150;
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    Fixture group(size);
    lanes::Lanes& lanes = group.lanes;
    Heap& heap = group.heap;
    struct Array {
        Word handle = 0;
        std::array<Word, kLength> values = {};
    };
    std::vector<std::array<Array, kVariables>> arrays(size);
    const auto allocate = [&](std::size_t variable) {
        const Word handle = heap.allocate(0);
        lanes.active.for_each_lane([&](Lane lane) { arrays[lane][variable] = {handle}; });
    };
    const auto below = [&](Word limit) {
        const Cell bit = lanes.for_each_lane([&](Lane) { return random() % 2; });
        const Cell any = lanes.for_each_lane([&](Lane) { return random() % limit; });
        const Cell other = lanes.for_each_lane([&](Lane) { return random() % 2; });
        const Cell forms[] = {{random() % limit},
                              {random() % limit},
                              {0},
                              bit,
                              any,
                              lanes.apply({[](Word a, Word b) { return a + 2 * b; }}, bit, other)};
        return forms[random() % std::size(forms)];
    };
    for (std::size_t variable = 0; variable < kVariables; ++variable) allocate(variable);

    for (int turn = 0; turn < 60; ++turn) {
        const Word one_in = 1 + random() % 4;
        const Mask side = group.living_where([&](Lane) { return random() % one_in == 0; });
        if (side.empty()) continue;
        group.run(side);
        for (int step = 0; step < 12; ++step) {
            const std::size_t variable = random() % kVariables;
            const Cell handles =
                lanes.for_each_lane([&](Lane lane) { return arrays[lane][variable].handle; });
            const Cell index = below(kLength);
            const Cell addresses = lanes.apply({[](Word a, Word b) { return a + b; }}, handles, index);
            if (const Word choice = random() % 8; choice < 3) {
                const Cell value = below(9);
                heap.scatter(addresses, 0, value);
                side.for_each_lane(
                    [&](Lane lane) { arrays[lane][variable].values[index.at(lane)] = value.at(lane); });
            } else if (choice < 6) {
                const Cell found = heap.gather(addresses, 0);
                REQUIRE(std::ranges::all_of(lanes.listed(side), [&](Lane lane) {
                    return found.at(lane) == arrays[lane][variable].values[index.at(lane)];
                }));
            } else {
                const bool frees_first = random() % 8 != 0;
                if (!frees_first) allocate(variable);
                if (handles.is_uniform()) {
                    heap.free(handles.word, 0);
                } else {
                    for (const lanes::Lanes::Class& each : lanes.classes(handles))
                        lanes.within(each.mask, [&] { heap.free(each.value, 0); });
                }
                if (frees_first) allocate(variable);
            }
        }
        if (turn % 20 == 19 && !lanes.is_alone) lanes.living = lanes.without(lanes.living, side);
        std::size_t wrong = 0;
        lanes.living.for_each_lane([&](Lane lane) {
            for (const auto& [handle, values] : arrays[lane]) {
                for (Word i = 0; i < kLength; ++i) wrong += heap.load(handle + i, lane) != values[i] ? 1 : 0;
            }
        });
        REQUIRE(wrong == 0);
    }
}

}  // namespace
}  // namespace hugrun::vm
