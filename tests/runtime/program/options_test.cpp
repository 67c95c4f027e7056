#include "runtime/program/options.hpp"

#include <cmath>

#include "tests/runtime/programs.hpp"

namespace hugrun::test {

TEST_CASE("a run checks its options against their rows") {
    Main main;
    main.body.finish();
    const Program program(main.graph);
    const auto refusal = [&](const RunOptions& options) {
        const Error error = error_of([&] { program.run(options); });
        CHECK(error.code() == Code::InvalidOption);
        return std::string(error.what());
    };
    CHECK(mentions(refusal({.threads = 1025}), "threads must be a whole number from 1 to 1024, not 1025"));
    CHECK(mentions(refusal({.group_size = 32769}), "group_size"));
    CHECK(mentions(refusal({.simulation = {.coin_bias = NAN}}), "coin_bias must be a number from 0 to 1"));
    CHECK(mentions(refusal({.simulation = {.noise = {.p_rz = -0.1}}}), "p_rz"));
    CHECK(program.run({.shots = 2, .threads = 1024, .group_size = 32768}).size() == 2);
}

TEST_CASE("an argument that differs by shot needs one fitting value for each") {
    Graph graph;
    const Type byte = types::integer(3);
    RegionBuilder body = RegionBuilder::function(graph, "main", Signature({byte}, {byte}));
    body.finish(body.inputs());
    const Program program(graph);
    const auto run = [&](std::vector<std::int64_t> values) {
        return program.run({.shots = 3, .shot_offset = 9, .shot_arguments = {{"0", std::move(values)}}});
    };
    CHECK(to_json(run({5, -128, 255})[1]) == R"([["return", [-128]]])");
    CHECK(mentions(error_of([&] { run({5, 6, 256}); }).what(), "the argument 0, in row 2"));
    CHECK(mentions(error_of([&] { run({5, 6}); }).what(), "for each of 3 shots, found 2"));
}

}  // namespace hugrun::test
