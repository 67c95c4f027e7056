// The CUDA back end, with the real NVRTC and a stand-in for the driver.

#include <cuda.h>
#include <dlfcn.h>

#include <numeric>

#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/gpu/back_end.hpp"
#include "runtime/gpu/manifest/manifest.hpp"
#include "runtime/modules/contexts.hpp"
#include "runtime/ops/link_modules.hpp"
#include "tests/runtime/cuda/support.hpp"

namespace hugrun::test {
namespace {

/// What the calling convention sees of a type.
template <class T>
constexpr int kPassing = std::is_pointer_v<T> ? 0 : sizeof(T);

template <class Result, class... Parameters>
std::vector<int> convention(Result (* /*function*/)(Parameters...)) {
    return {kPassing<Result>, kPassing<Parameters>...};
}

modules::Lookup bump() { return {"bump", Signature({types::integer()}, {types::integer()})}; }

using Pace = StandIn::Pace;

std::string compile(const std::string& path, const modules::Lookup& lookup, int architecture = 90) {
    return gpu::compile_for_cuda(gpu::Plan(gpu::Manifest(path), {&lookup, 1}, false), architecture);
}

}  // namespace

TEST_CASE("the driver's declarations agree with cuda.h and with NVIDIA's own stub") {
    void* const stub = dlopen(HUGRUN_CUDA_STUB, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(stub != nullptr);
    const cuda::Driver driver;
    // A name that cuda.h redirects to a newer version would not compile here.
#define HUGRUN_ROW(symbol, parameters)                         \
    CHECK(convention(driver.symbol) == convention(&::symbol)); \
    CHECK(dlsym(stub, #symbol) != nullptr);
    HUGRUN_DRIVER_CALLS(HUGRUN_ROW)
    HUGRUN_STACK_CALLS(HUGRUN_ROW)
#undef HUGRUN_ROW
    CHECK(cuda::kNotReady == CUDA_ERROR_NOT_READY);
    CHECK(cuda::kNotInitialised == CUDA_ERROR_NOT_INITIALIZED);
    dlclose(stub);
}

TEST_CASE("NVRTC finds headers, and compiles for the architecture that it is given") {
    const GpuProgram program("#include \"sub/a.h\"");
    const CacheIn cache(program.folder.path());
    program.folder.write("sub/a.h", "#include <cstdint>\n#include \"b.h\"");
    program.folder.write("sub/b.h",
                         "__device__ int64_t bump(int64_t x) { return __popcll(x) + sqrt(1.0 * x); }");
    CHECK(compile(program.file, bump(), 90).find("sm_90") != std::string::npos);
    CHECK(compile(program.file, bump(), 80).find("sm_80") != std::string::npos);
}

TEST_CASE("__ldg in a module is a plain load") {
    const ScratchFolder folder;
    const CacheIn cache(folder.path());
    const auto code_of = [](const std::string& read) {
        const GpuProgram program(
            "__device__ int64_t table[8] = {3, 1, 4};\n"
            "__device__ int64_t bump(int64_t x) { table[x / 8] = 1; return " +
            read + "(table + x); }");
        return compile(program.file, bump());
    };
    CHECK((code_of("__ldg") == code_of("*")));
}

TEST_CASE("a stack that the GPU cannot give to all of its threads is refused") {
    const Counters counters("exit");
    CHECK(counters.run_on({.stack_bytes = 1 << 18}, 1).size() == 1);
    CHECK(mentions(error_of([&] { counters.run_on({.stack_bytes = 1 << 19}, 1); }).what(),
                   "asks for 524288 bytes of stack"));
    stand_in() = {};
}

TEST_CASE("what nvJitLink refuses is reported, and later links still work") {
    const GpuProgram program(R"(extern "C" __device__ int64_t elsewhere(int64_t);
                                __device__ int64_t bump(int64_t x) { return elsewhere(x); })");
    const CacheIn cache(program.folder.path());
    const auto link = [&](const std::string& name, const std::string& contents) {
        program.folder.write(name, contents);
        return compile(
            program.folder.write("m.json", R"({"units": ["m.cu", ")" + name +
                                               R"("], "functions": {"bump": {"kind": "public"}}})"),
            bump());
    };
    const auto ltoir = [](const std::string& source) {
        const std::vector<std::string> options = {"--gpu-architecture=sm_90", "-dlto", "-rdc=true"};
        return cuda::compile("extern \"C\" __device__ " + source, "unit.cu", {}, options).code.value();
    };
    const std::string header = ".version 8.0\n.target sm_90\n.address_size 64\n";
    for (int round = 0; round < 2; ++round) {
        CHECK(mentions(error_of([&] { link("a.ltoir", "not LTO-IR"); }).what(), "a.ltoir"));
        CHECK(mentions(error_of([&] { link("a.ltoir", ltoir("void unrelated() {}")); }).what(), "elsewhere"));
        CHECK(
            mentions(error_of([&] { link("a.ptx", header + ".visible .func unrelated() { ret; }"); }).what(),
                     "elsewhere"));
        CHECK_NOTHROW(
            link("a.ltoir", ltoir("long long elsewhere(long long x, long long y) { return x + y; }")));
        CHECK(
            mentions(error_of([&] { link("a.ptx", header + ".visible .func elsewhere() { ret; }"); }).what(),
                     "elsewhere"));
        CHECK(link("a.ltoir",
                   ltoir("long long elsewhere(long long x) { return " + std::to_string(round) + "; }"))
                  .starts_with("\177ELF"));
    }
}

TEST_CASE("launch attributes are checked against the device") {
    const auto refusal = [](const std::string& attributes) {
        GpuProgram program("__global__ void copy(int64_t x, int64_t& y) { y = x; }");
        program.file = program.folder.write("m.json", R"({"units": ["m.cu"], "functions": {
            "copy": {"kind": "cuda_kernel", "inputs": ["x: i64"], "outputs": ["y: i64"], )" +
                                                          attributes + R"(},
            "f": {"kind": "public", "inputs": ["x"], "outputs": ["y"], "steps": [{"call": "copy", "bind": {"x": "x", "y": "y"}}]}}})");
        program.call_once("f");
        return std::string(error_of([&] { Program(program.graph, program.on(Device::Cuda)); }).what());
    };
    const ScratchFolder folder;
    const CacheIn cache(folder.path());
    CHECK(mentions(refusal(R"("shared_bytes": 232448)"),
                   "asks for 232448 bytes of dynamic shared memory, but this GPU allows it 232432"));
    CHECK(mentions(refusal(R"("block": [1024], "min_blocks": 3)"),
                   "asks for 3072 threads on a multiprocessor"));
}

TEST_CASE(
    "a call on every lane is one launch for each step, and calls on two contexts are in flight together") {
    GpuProgram program(
        "__global__ void add(int64_t x, int64_t& y) { atomicAdd((unsigned long long*)&y, x + blockIdx.z); }");
    const CacheIn cache(program.folder.path());
    program.file = program.folder.write("m.json", R"({"units": ["m.cu"], "functions": {
        "add": {"kind": "cuda_kernel", "inputs": ["x: i64"], "outputs": ["y: i64"], "grid": [1, 1, 9]},
        "bump": {"kind": "public", "inputs": ["x"], "outputs": ["y"], "steps": [{"call": "add", "bind": {"x": "x", "y": "y"}}]}}})");
    program.folder.write("simple.cu", kCounter);
    modules::Linker linker;
    for (const char* name : {"simple.cu", "m.cu"}) linker.add_lookup(bump(), linker.add_module(name, {}));
    std::vector<GpuModuleNeed> needs = linker.needs();
    needs[0].file = program.folder.path() + "/simple.cu";
    needs[1].file = program.file;
    stand_in() = {};
    expect_modules(needs, false);
    {
        std::vector<std::string> notes;
        const StopFlag stop = false;
        modules::Contexts contexts(std::make_shared<modules::Linked>(
                                       ops::link_modules(linker, program.on(Device::Cuda).modules, notes)),
                                   stop);
        std::vector<modules::Lane> lanes(modules::kMostLanes);
        std::iota(lanes.begin(), lanes.end(), 0);
        const std::vector<Word> steps(lanes.begin(), lanes.end());
        contexts.call(0, 0, 0, lanes, steps);
        CHECK(count_of("cuLaunchKernel") == 1);
        // Copying in, the kernel, and answering. Nine blocks for each lane are too deep for one grid.
        contexts.call(1, 1, 0, lanes, steps);
        CHECK(count_of("cuLaunchKernel") == 1 + 4);
        CHECK(stand_in().most_busy_streams == 2);
        for (const Word context : {1, 0}) {
            std::vector<Word> results(lanes.size());
            contexts.wait(context, lanes, results);
            CHECK(std::ranges::equal(
                results, steps, [&](Word y, Word x) { return y == (context == 0 ? 100 + x : 9 * x + 36); }));
        }
    }
    check_clean();
}

TEST_CASE("a resident kernel serves many calls for one launch, and is launched again after it has retired") {
    const Counters counters("exit");
    const auto check_shots = [&](Pace pace, std::uint64_t count) {
        const std::vector<Shot> shots = counters.run_on({.pace = pace}, count, 1, true);
        CHECK(shots.size() == count);
        for (const Shot& shot : shots) CHECK(to_json(shot) == two_counters_exiting(shot.index));
        check_clean();
    };
    // At this pace the kernel runs only while the host waits, so it has retired before every call.
    check_shots(Pace::Late, 2);
    CHECK(count_of("cuLaunchKernel") == 8);
    check_shots(Pace::Concurrent, 50);
    CHECK(count_of("cuLaunchKernel") < 200);
}

TEST_CASE("a run makes its calls in order, and a call costs one launch") {
    const Counters counters("exit");
    CHECK(to_json(counters.run_on({.pace = Pace::AtLaunch}, 1).at(0)) == two_counters_exiting(0));
    std::vector<std::string> calls = stand_in().calls;
    const std::vector<std::string> open = {"cuStreamCreate", "cuMemAlloc", "cuMemHostAlloc",
                                           "cuMemHostGetDevicePointer", "cuLaunchKernel"};
    const std::vector<std::string> close = {"cuStreamQuery", "cuStreamSynchronize", "cuStreamDestroy",
                                            "cuMemFree", "cuMemFreeHost"};
    std::vector<std::string> expected = {"cuInit",
                                         "cuDeviceGetCount",
                                         "cuDeviceGet",
                                         "cuDeviceGetAttribute",
                                         "cuDeviceGetAttribute",
                                         "cuDeviceGetAttribute",
                                         "cuDevicePrimaryCtxRetain",
                                         "cuModuleLoadData",
                                         "cuModuleGetGlobal",
                                         "cuMemcpyDtoH",
                                         "cuModuleGetFunction",
                                         "cuFuncGetAttribute"};
    for (const auto& part : {open,
                             open,
                             {"cuLaunchKernel", "cuLaunchKernel"},
                             close,
                             close,
                             {"cuModuleUnload", "cuDevicePrimaryCtxRelease"}}) {
        expected.insert(expected.end(), part.begin(), part.end());
    }
    CHECK(calls == expected);
    check_clean();
}

TEST_CASE("a group of shots makes each call as one launch") {
    Counters counters("exit");
    counters.group_size = 4096;
    std::size_t right = 0;
    for (const Shot& shot : counters.run_on({}, 4096))
        right += to_json(shot) == two_counters_exiting(shot.index);
    CHECK(right == 4096);
    // Four for each group, of which the first few are narrow.
    CHECK(count_of("cuLaunchKernel") <= 40);
    check_clean();
}

TEST_CASE("streams and buffers are pooled, and released after exits and panics") {
    const Pace pace = GENERATE(Pace::AtLaunch, Pace::Late);
    for (const Shot& shot : Counters("exit").run_on({.pace = pace}, 50))
        CHECK(to_json(shot) == two_counters_exiting(shot.index));
    CHECK(count_of("cuStreamCreate") == 2);
    check_clean();
    CHECK(Counters("panic").run_on({.pace = pace}, 50).size() == 2);
    check_clean();
}

TEST_CASE("every thread has the context current when it calls") {
    std::size_t right = 0;
    for (const Shot& shot : Counters("exit").run_on({.pace = Pace::AtLaunch}, 5000, 3))
        right += to_json(shot) == two_counters_exiting(shot.index);
    CHECK(right == 5000);
    check_clean();
}

TEST_CASE("a failure at any call is reported, loses no finished shot and leaks nothing") {
    const Counters counters("exit");
    counters.run_on({}, 3);
    const std::vector<std::string> calls = stand_in().calls;
    const std::size_t teardown = std::ranges::find(calls, "cuStreamSynchronize") - calls.begin() - 1;
    for (std::size_t i = 0; i < calls.size(); ++i) {
        CAPTURE(i, calls[i]);
        std::string report;
        try {
            for (const Shot& shot : counters.run_on({.failing_call = i}, 3)) {
                if (shot.ending == Ending::Panicked) report = shot.message;
                CHECK((shot.code == 70002 || to_json(shot) == two_counters_exiting(shot.index)));
            }
        } catch (const Error& error) {
            report = error.what();
        }
        CHECK((i >= teardown ? report.empty()
                             : mentions(report, calls[i] + " gave CUDA_ERROR_UNKNOWN (injected)")));
        check_clean();
    }
}

TEST_CASE("the driver starts only for a program that needs it, and only auto falls back") {
    stand_in() = {};
    Main plain;
    plain.body.finish();
    plain.run({.modules = {.device = Device::Cuda}});
    const Counters counters("exit");
    counters.run(counters.on(Device::Cpu));
    CHECK(stand_in().calls.empty());

    stand_in() = {.failing_call = 0};
    const Program program(counters.graph, counters.on(Device::Auto));
    REQUIRE(program.notes().size() == 1);
    CHECK(mentions(program.notes()[0], "host back end, since cuInit gave"));
    CHECK(error_of([&] { counters.run_on({.failing_call = 0}, 1); }).code() == Code::DeviceUnavailable);
}

}  // namespace hugrun::test
