// Which card runs a program's modules, and what happens when it cannot.

#include "runtime/cuda/nvrtc.hpp"
#include "tests/runtime/cuda/support.hpp"

namespace hugrun::test {
namespace {

TEST_CASE("where the card cannot serve, auto runs modules on the host and says why, and cuda fails") {
    const int toolkit = std::stoi(cuda::nvrtc_version());
    const auto [settings, reason] = GENERATE_COPY(table<StandIn, std::string>({
        {{.cards = {35}}, "card 0 (Stand-in A, sm_35) is too old"},
        {{.cards = {61}}, "sm_61) is too old"},
        {{.cards = {990}}, "sm_990) is unknown to NVRTC"},
        {{.cards = {}}, "sees no card"},
        {{.version = 11'080}, "the driver is for CUDA 11.8, but 12.0 or later is needed"},
        {{.version = 1000 * (toolkit - 1) + 80}, "the driver is for CUDA " + std::to_string(toolkit - 1)},
        {{.results = {{"cuInit", CUDA_ERROR_STUB_LIBRARY}}}, "the toolkit's stub"},
        {{.results = {{"cuInit", CUDA_ERROR_NOT_INITIALIZED}}}, "if this process was forked"},
        {{.results = {{"cuInit", CUDA_ERROR_SYSTEM_DRIVER_MISMATCH}}}, "cuInit gave"},
        {{.compute_mode = CU_COMPUTEMODE_PROHIBITED}, "prohibits its use"},
        {{.results = {{"cuDevicePrimaryCtxRetain", CUDA_ERROR_DEVICE_UNAVAILABLE}},
          .compute_mode = CU_COMPUTEMODE_EXCLUSIVE_PROCESS},
         "only one process at a time"},
        {{.results = {{"cuDevicePrimaryCtxRetain", CUDA_ERROR_OUT_OF_MEMORY}}}, "gives no context"},
        {{.results = {{"cuModuleLoadData", CUDA_ERROR_NO_BINARY_FOR_GPU}}}, "cuModuleLoadData gave"},
        {{.results = {{"cuModuleGetFunction", CUDA_ERROR_OUT_OF_MEMORY}}}, "cuModuleGetFunction gave"},
        {{.stack_bytes = 1 << 19}, "bytes of stack"},
    }));
    CAPTURE(reason);
    const Driver driver(settings);
    // One program for all the cases is compiled once.
    static const Counters counters("exit");
    const Program program(counters.graph, counters.on(Device::Auto));
    REQUIRE(program.notes().size() == 1);
    CHECK(mentions(program.notes()[0], "on the host back end, since "));
    CHECK(mentions(program.notes()[0], reason));
    CHECK(check_counters(program).empty());
    CHECK(stand_in().held == 0);
    CHECK(mentions(error_of([&] { Program(counters.graph, counters.on(Device::Cuda)); }).what(), reason));
}

TEST_CASE("a card that fills up after the load is left for the host under auto, and fails under cuda") {
    const std::string call = GENERATE("cuStreamCreate", "cuMemAlloc", "cuMemHostAlloc", "cuLaunchKernel");
    const Driver driver;
    static const Counters counters("exit");
    const Program automatic = counters.load(Device::Auto);
    const Program insisting = counters.load(Device::Cuda);
    CHECK(automatic.notes().empty());
    stand_in().results[call] = CUDA_ERROR_OUT_OF_MEMORY;
    const std::vector<std::string> notes = check_counters(automatic);
    REQUIRE(notes.size() == 1);
    CHECK(mentions(notes[0],
                   "m.cu runs on the host back end, since " + call + " gave CUDA_ERROR_OUT_OF_MEMORY"));
    CHECK(mentions(insisting.run().at(0).message, call + " gave CUDA_ERROR_OUT_OF_MEMORY"));

    // Once there is room again, the card is used.
    stand_in().results.clear();
    check_counters(automatic);
    CHECK(stand_in().launches_by_card[0] > 0);
}

TEST_CASE("a mistake in a module is an error under auto, though the host would accept it") {
    const Driver driver;
    GpuProgram program(
        "#ifdef __CUDACC_RTC__\n#error a mistake\n#endif\n__device__ int64_t f(int64_t x) { return x; }");
    program.call_once("f");
    const Error error = error_of([&] { Program(program.graph, program.on(Device::Auto)); });
    CHECK(error.code() == Code::ModuleDoesNotCompile);
    CHECK(mentions(error.what(), "a mistake"));
}

TEST_CASE("when the host cannot take over, the error gives both reasons") {
    const Driver driver({.cards = {35}});
    GpuProgram program(R"(extern "C" __device__ int64_t elsewhere(int64_t);
                          __device__ int64_t f(int64_t x) { return elsewhere(x); })");
    program.folder.write("a.ptx", ".version 8.0\n.target sm_75\n.address_size 64\n");
    program.file = program.folder.write(
        "m.json", R"({"units": ["m.cu", "a.ptx"], "functions": {"f": {"kind": "public"}}})");
    program.call_once("f");
    const std::string message = error_of([&] { Program(program.graph, program.on(Device::Auto)); }).what();
    CHECK(mentions(message, "the host back end cannot run the PTX"));
    CHECK(mentions(message, "sm_35) is too old"));
}

TEST_CASE("modules run on the card that is chosen, and are compiled for it") {
    // NVRTC knows no sm_99, which runs the code of the earlier cards of its major version.
    const Driver driver({.cards = {35, 80, 99}});
    const Counters counters("exit");
    for (const char* name : {"cuda:1", "auto:2"}) {
        const Device device = parse_device(name).value();
        stand_in().launches_by_card.clear();
        CHECK(check_counters(counters.load(device)).empty());
        CHECK(stand_in().launches_by_card.size() == 1);
        CHECK(stand_in().launches_by_card[static_cast<int>(device.card)] > 0);
    }
    const Error error = error_of([&] { counters.load(Device::cuda(3)); });
    CHECK(error.code() == Code::DeviceUnavailable);
    CHECK(mentions(error.what(), "there is no card 3: the CUDA driver sees 3 cards"));
}

TEST_CASE("a device is read from its name, and compares and switches by its kind") {
    CHECK(parse_device("cpu").value() == Device::Cpu);
    CHECK(parse_device("Auto").value() == Device::Auto);
    CHECK(parse_device("CUDA:12").value() == Device::Cuda);
    CHECK(parse_device("CUDA:12").value().card == 12);
    for (const char* wrong :
         {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:1:2", "cpu:0", "cuda:2147483648"})
        CHECK_FALSE(parse_device(wrong));
    switch (Device::cuda(1)) {
        case Device::Cuda: break;
        default: FAIL("a card is not of the kind cuda");
    }
}

TEST_CASE("a module's file may have its ending in upper case") {
    const Driver driver;
    Counters counters("exit");
    counters.file = counters.folder.write("UPPER.CU", kCounter);
    check_counters(counters.load(Device::Cuda));
    counters.file = counters.folder.write(
        "UPPER.JSON", R"({"units": ["m.cu"], "functions": {"bump": {"kind": "public"}}})");
    check_counters(counters.load(Device::Cuda));
    for (const char* library : {"LIB.SO", "LIB.SO.1.2"}) {
        counters.file = counters.folder.write(library, "This is no library, and the loader says so.");
        CHECK_FALSE(mentions(error_of([&] { counters.load(Device::Cpu); }).what(), "is not a .cu"));
    }
}

}  // namespace
}  // namespace hugrun::test
