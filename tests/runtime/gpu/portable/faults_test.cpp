// After each of these, a process cannot use CUDA again. So they are hidden, and run only by their tags.

#include "tests/runtime/gpu/calls.hpp"

namespace hugrun::test {
namespace {

/// Shot `first + 2` goes wrong.
void check_fault(Device device, std::uint64_t first, bool stops, std::string_view cause,
                 std::string_view lasting_cause) {
    GpuProgram program("");
    program.file = project_file("tests/data/gpu/faults.json");
    program.call_once("together");
    const Program loaded = program.load(device);
    // After a CUDA fault, a group cannot be run again in parts.
    const std::vector<Shot> shots = run_until_fault(loaded, first, stops, device == Device::Cuda ? 1 : 0);
    REQUIRE(shots.size() == 3);
    CHECK(to_json(shots[1]) == R"([["r", )" + std::to_string(first + 1) + "]]");
    CHECK(shots[2].code == 70002);
    CHECK(mentions(shots[2].message, "the call of together in the GPU module m.cu failed: "));
    CHECK(mentions(shots[2].message, cause));

    const Shot later = loaded.run().at(0);
    if (device == Device::Cpu) {
        CHECK(to_json(later) == R"([["r", 0]])");
        return;
    }
    // Under `Auto` the host takes over.
    const Program on_host = program.load(Device::Auto);
    CHECK(to_json(on_host.run().at(0)) == R"([["r", 0]])");
    REQUIRE(on_host.notes().size() == 1);
    for (const std::string& message : {later.message, on_host.notes()[0]}) {
        CHECK(mentions(message, "CUDA cannot be used again in this process, since "));
        CHECK(mentions(message, lasting_cause));
    }
}

}  // namespace

TEST_CASE("a kernel that traps ends the run, and earlier shots are kept", "[.trap]") {
    const Device device = GENERATE(from_range(devices()));
    check_fault(device, 0, false, device == Device::Cpu ? "__trap was called" : "gave CUDA_ERROR_",
                "faults.json");
}

TEST_CASE("a kernel that hangs ends the run when that is stopped, and earlier shots are kept", "[.hang]") {
    check_fault(GENERATE(from_range(devices())), 10, true, "it was still running when the run was stopped",
                "faults.json did not end");
}

}  // namespace hugrun::test
