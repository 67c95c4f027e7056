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

}  // namespace hugrun::test
