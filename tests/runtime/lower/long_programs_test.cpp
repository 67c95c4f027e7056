#include "runtime/bytecode/executable.hpp"
#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

TEST_CASE("a function with many branches, whose bits are all used at its end, needs few registers") {
    constexpr std::size_t kBranches = 600;
    Main main;
    RegionBuilder chain = RegionBuilder::function(main.graph, "chain", Signature());
    Wire flipped = gate(chain, "QAlloc", {});
    Wires bits;
    while (bits.size() < kBranches) {
        bits.push_back(coin(chain));
        output(chain, "early", bits.back());
        std::vector<RegionBuilder> cases = chain.conditional(bits.back(), {flipped}, {types::qubit()});
        cases[0].finish(cases[0].inputs());
        flipped = cases[1].finish({gate(cases[1], "X", cases[1].inputs())})[0];
    }
    Wire parity = measure(chain, flipped);
    for (const Wire bit : bits) {
        output(chain, "late", bit);
        parity = chain.add("logic.Xor", {parity, bit})[0];
    }
    output(chain, "odd", parity);
    chain.finish();
    // Only some shots make the first call, so its array is not the whole group's.
    std::vector<RegionBuilder> cases = main.body.conditional(coin(main.body), {}, {});
    cases[0].finish();
    cases[1].call(chain.container());
    cases[1].finish();
    main.body.call(chain.container());
    main.body.finish();

    const Program program(main.graph);
    for (const bytecode::Function& function : program.executable().functions)
        CHECK(function.frame_size < 100);
    const std::vector<Shot> shots = program.run({.shots = 40, .seed = 1, .group_size = 40});
    CHECK((shots == program.run({.shots = 40, .seed = 1, .group_size = 1})));
    int wrong = 0;
    for (const Shot& shot : shots) {
        REQUIRE(shot.outputs.size() % (2 * kBranches + 1) == 0);
        for (auto call = shot.outputs.begin(); call != shot.outputs.end(); call += 2 * kBranches + 1) {
            for (std::size_t i = 0; i < kBranches; ++i)
                wrong += call[i].datum != call[kBranches + i].datum ? 1 : 0;
            wrong += call[2 * kBranches].datum != Datum{false} ? 1 : 0;
        }
    }
    CHECK(wrong == 0);
}

}  // namespace
}  // namespace hugrun::test
