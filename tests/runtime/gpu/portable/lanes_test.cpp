#include <numeric>
#include <random>

#include "runtime/modules/contexts.hpp"
#include "runtime/ops/link_modules.hpp"
#include "tests/runtime/gpu/calls.hpp"

namespace hugrun::test {

TEST_CASE("lanes keep their own state and results, however groups of them split and merge") {
    using modules::Lane;
    const Device device = GENERATE(from_range(devices()));
    GpuProgram program(std::string(kCounter) +
                       "__device__ int64_t peek(const Counter& counter) { return -counter.count; }");
    const Row number = {types::integer()};
    modules::Linker linker;
    linker.add_module("m.cu", {});
    linker.add_module("again.cu", {});
    for (const std::size_t module : {0, 1}) {
        linker.add_lookup({"bump", Signature(number, number)}, module);
        linker.add_lookup({"peek", Signature({}, number)}, module);
    }
    ModuleOptions options = program.on(device).modules;
    options.files["again.cu"] = program.file;
    std::vector<GpuModuleNeed> needs = linker.needs();
    for (GpuModuleNeed& need : needs) need.file = program.file;
    const CacheIn cache(program.folder.path());
    expect_modules(needs, false);
    std::vector<std::string> notes;
    const auto linked = std::make_shared<modules::Linked>(ops::link_modules(linker, options, notes));
    CHECK(linked->most_lanes() == modules::kMostLanes);
    const StopFlag stop = false;
    modules::Contexts contexts(linked, stop);

    std::map<std::tuple<Word, Word, Lane>, Word> counts;
    std::mt19937 random(5);
    for (std::size_t round = 0; round < 60; ++round) {
        CAPTURE(round);
        const Word handle = random() % 2 * 5;
        std::vector<Lane> lanes(round == 50 ? modules::kMostLanes : 3 + 2 * round);
        std::iota(lanes.begin(), lanes.end(), 0);
        std::shuffle(lanes.begin(), lanes.end(), random);
        // Three groups make different calls before any is read. The first has one lane.
        const std::size_t ends[] = {0, 1, 2 + random() % (lanes.size() - 2), lanes.size()};
        std::vector<Word> expected(lanes.size());
        for (std::size_t group = 0; group < 3; ++group) {
            const modules::Lanes members =
                modules::Lanes(lanes).subspan(ends[group], ends[group + 1] - ends[group]);
            const Word module = random() % 2;
            const bool peeks = random() % 3 == 0;
            std::vector<Word> steps;
            for (const Lane lane : members) {
                Word& count = counts.try_emplace({handle, module, lane}, 100).first->second;
                expected[lane] = peeks ? -count : count += steps.emplace_back(random());
            }
            contexts.call(handle, module, peeks ? 1 : 0, members, steps);
        }
        // Some are dropped with their calls in flight, and the others are read in two other groups.
        std::shuffle(lanes.begin(), lanes.end(), random);
        const modules::Lanes dropped = modules::Lanes(lanes).first(lanes.size() / 4);
        contexts.dispose(handle, dropped);
        for (const Lane lane : dropped) counts[{handle, 0, lane}] = counts[{handle, 1, lane}] = 100;
        const modules::Lanes kept = modules::Lanes(lanes).subspan(dropped.size());
        for (const modules::Lanes readers : {kept.first(kept.size() / 2), kept.subspan(kept.size() / 2)}) {
            std::vector<Word> results(readers.size());
            contexts.wait(handle, readers, results);
            std::vector<Word> wanted;
            for (const Lane lane : readers) wanted.push_back(expected[lane]);
            REQUIRE(results == wanted);
        }
        if (round % 20 != 19) continue;
        contexts.end_shot();
        counts.clear();
    }
}

}  // namespace hugrun::test
