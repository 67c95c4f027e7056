// What only the host back end does.

#include "tests/runtime/gpu/calls.hpp"

namespace hugrun::test {

TEST_CASE("a fault on the host ends the run with its cause, and not the process", "[host][signal]") {
    const bool is_block = GENERATE(false, true);
    GpuProgram program("");
    program.file = project_file("tests/data/gpu/faults.json");
    program.call_once(is_block ? "together" : "alone");
    const Program loaded = program.load(Device::Cpu);
    const char* const causes[] = {"__trap was called",
                                  "it was still running when the run was stopped",
                                  "the assertion `shot != 22` failed",
                                  "it crashed on an invalid address",
                                  "integer division by zero",
                                  "overflowed its stack",
                                  "an index is outside its array",
                                  "its threads wait for each other",
                                  "more triplets than it has room for"};
    for (std::size_t kind = 0; kind < (is_block ? 9 : 7); ++kind) {
#ifndef __x86_64__
        if (kind == 4) continue;  // Other processors give a quotient.
#endif
        CAPTURE(is_block, kind);
        const std::vector<Shot> shots = run_until_fault(loaded, 10 * kind, kind == 1);
        REQUIRE(shots.size() == 3);
        CHECK(to_json(shots[0]) == R"([["r", )" + std::to_string(10 * kind) + "]]");
        CHECK(mentions(shots[2].message, causes[kind]));
    }
}

TEST_CASE("the host back end names what it lacks", "[host]") {
    GpuProgram program("__device__ int64_t f(int64_t x) { return __isShared(&x); }");
    program.call_once("f");
    CHECK(mentions(error_of([&] { program.load(Device::Cpu); }).what(), "__isShared"));
}

}  // namespace hugrun::test
