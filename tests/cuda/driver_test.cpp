// The CUDA back end, with the real NVRTC and a stand-in for the driver.

#include <cuda.h>
#include <dlfcn.h>

#include "runtime/cuda/driver.hpp"
#include "runtime/gpu/back_end.hpp"
#include "tests/cuda/stand_in/stand_in.hpp"
#include "tests/gpu/calls.hpp"

namespace hugrun::test {
namespace {

/// What the calling convention sees of a type.
template <class T>
constexpr int kPassing = std::is_pointer_v<T> ? 0 : sizeof(T);

template <class Result, class... Parameters>
std::vector<int> convention(Result (* /*function*/)(Parameters...)) {
    return {kPassing<Result>, kPassing<Parameters>...};
}

gpu::Lookup bump() { return {"bump", Signature({types::integer()}, {types::integer()})}; }

struct Counters : GpuProgram {
    explicit Counters(const std::string& ending) : GpuProgram(kCounter) {
        build_two_counters(*this, ending);
        const gpu::SourceFile file(folder.path() + "/m.cu");
        twin = folder.write("twin.so", gpu::compile_for_host(gpu::Unit(file, {bump()})));
    }

    /// Everything has been released when this returns.
    std::vector<Shot> run_on(StandIn settings, std::uint64_t shots, unsigned threads = 1) const {
        stand_in() = std::move(settings);
        stand_in().twin = twin;
        return Program(graph, on(Device::Cuda)).run({.shots = shots, .threads = threads});
    }

    std::string twin;
};

void check_clean() {
    CHECK(stand_in().held == 0);
    CAPTURE(stand_in().broken_rules);
    CHECK(stand_in().broken_rules.empty());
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
#undef HUGRUN_ROW
    CHECK(cuda::kNotReady == CUDA_ERROR_NOT_READY);
    dlclose(stub);
}

TEST_CASE("modules compile to cubins for sm_90") {
    const ScratchFolder cache;
    setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
    const Type number = types::integer();
    const std::pair<std::string_view, std::vector<gpu::Lookup>> modules[] = {
        {"examples/decoder.cu", {{"decode", Signature({number}, {number})}}},
        {"tests/data/gpu/example.cu",
         {{"fn_returning_int", Signature({number, types::float64()}, {number})},
          {"fn_returning_float", Signature({number}, {types::float64()})}}},
        {"tests/data/gpu/tally.cu",
         {{"add", Signature({number}, {})},
          {std::uint64_t{2}, Signature({}, {number})},
          {"scaled", Signature({types::float64(), number}, {types::float64()})}}},
    };
    for (const auto& [path, lookups] : modules) {
        CAPTURE(path);
        const gpu::SourceFile file(project_file(path));
        const std::string cubin = gpu::compile_for_cuda(gpu::Unit(file, lookups), 90);
        constexpr char kMachineCuda = static_cast<char>(190);
        CHECK((cubin.starts_with("\177ELF") && cubin[18] == kMachineCuda));
        for (const std::string& name : {std::string("sm_90"), std::string("hugrun_state_size"),
                                        gpu::Unit::kernel_name(lookups.size() - 1)}) {
            CHECK(cubin.find(name) != std::string::npos);
        }
        CHECK(gpu::compile_for_cuda(gpu::Unit(file, lookups), 80) != cubin);
    }
}

TEST_CASE("NVRTC finds headers, and its errors are told apart") {
    const GpuProgram program("");
    program.folder.write("sub/a.h", "#include <cstdint>\n#include \"b.h\"");
    program.folder.write("sub/b.h",
                         "__device__ int64_t bump(int64_t x) { return __popcll(x) + sqrt(1.0 * x); }");
    const auto compile = [&](std::string_view source, const gpu::Lookup& lookup = bump()) {
        const gpu::SourceFile file(program.folder.write("m.cu", source));
        gpu::compile_for_cuda(gpu::Unit(file, {lookup}), 90);
    };
    CHECK_NOTHROW(compile("#include \"sub/a.h\""));
    CHECK(mentions(error_of([&] { compile("__device__ int64_t bump(double, bool) { return 0; }"); }).what(),
                   "declares bump as int64_t (double, bool), but the program calls it as int64_t(int64_t)"));
    CHECK(mentions(error_of([&] { compile("\n__device__ int64_t bump(int64_t) { return oops; }"); }).what(),
                   "m.cu(2): error"));
    CHECK(mentions(error_of([&] {
                       compile(kCounter, {std::uint64_t{7}, bump().signature});
                   }).what(),
                   "has no function with the id 7"));
}

TEST_CASE("a run makes its calls in order, and a call costs one launch") {
    const Counters counters("exit");
    CHECK(to_json(counters.run_on({}, 1).at(0)) == two_counters_exiting(0));
    std::vector<std::string> calls = stand_in().calls;
    std::erase(calls, "cuCtxSetCurrent");
    const std::vector<std::string> open = {"cuMemAlloc", "cuMemHostAlloc", "cuMemHostGetDevicePointer",
                                           "cuStreamCreate", "cuLaunchKernel"};
    const std::vector<std::string> close = {"cuStreamSynchronize", "cuStreamDestroy", "cuMemFreeHost",
                                            "cuMemFree"};
    std::vector<std::string> expected = {"cuInit",
                                         "cuDeviceGet",
                                         "cuDeviceGetAttribute",
                                         "cuDeviceGetAttribute",
                                         "cuDevicePrimaryCtxRetain",
                                         "cuModuleLoadData",
                                         "cuModuleGetGlobal",
                                         "cuMemcpyDtoH",
                                         "cuModuleGetFunction"};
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

TEST_CASE("streams and buffers are pooled, and released after exits and panics") {
    const bool late = GENERATE(false, true);
    for (const Shot& shot : Counters("exit").run_on({.runs_late = late}, 50))
        CHECK(to_json(shot) == two_counters_exiting(shot.index));
    CHECK(std::ranges::count(stand_in().calls, "cuStreamCreate") == 2);
    check_clean();
    CHECK(Counters("panic").run_on({.runs_late = late}, 50).size() == 2);
    check_clean();
}

TEST_CASE("every thread binds the context before it calls") {
    std::size_t right = 0;
    for (const Shot& shot : Counters("exit").run_on({}, 5000, 3))
        right += to_json(shot) == two_counters_exiting(shot.index);
    CHECK(right == 5000);
    check_clean();
}

TEST_CASE("a failure at any call is reported, loses no finished shot and leaks nothing") {
    const Counters counters("exit");
    counters.run_on({.runs_late = true}, 3);
    const std::vector<std::string> calls = stand_in().calls;
    const std::size_t teardown = std::ranges::find(calls, "cuStreamSynchronize") - calls.begin() - 1;
    for (std::size_t i = 0; i < calls.size(); ++i) {
        CAPTURE(i, calls[i]);
        std::string report;
        try {
            for (const Shot& shot : counters.run_on({.failing_call = i, .runs_late = true}, 3)) {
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

TEST_CASE("a kernel that faults ends the run, and names its function") {
    const std::vector<Shot> shots = Counters("exit").run_on({.runs_late = true, .faults = true}, 3);
    REQUIRE(shots.size() == 1);
    CHECK(mentions(
        shots[0].message,
        "the call of bump in the GPU module m.cu failed: cuStreamQuery gave CUDA_ERROR_ILLEGAL_ADDRESS"));
    check_clean();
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
