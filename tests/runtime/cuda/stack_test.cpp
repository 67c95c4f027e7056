// The stack of device functions that recurse.

#include "runtime/cuda/stack.hpp"

#include "runtime/cuda/nvrtc.hpp"
#include "tests/runtime/cuda/support.hpp"

namespace hugrun::test {
namespace {

constexpr const char* kFibonacci =
    "__device__ int64_t fib(int64_t n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n";

std::size_t stack_limit() {
    std::size_t limit = 0;
    cuCtxGetLimit(&limit, CU_LIMIT_STACK_SIZE);
    return limit;
}

struct Recursive : GpuProgram {
    explicit Recursive(const std::string& source) : GpuProgram(source) { call_once("fib"); }

    /// The stand-in faults unless the kernel has `needed` bytes. `wish` is what the source asks for.
    Program load_needing(std::size_t needed, std::size_t wish = 0, Device device = Device::Cuda) const {
        expect_modules(survey(graph, on(device)).gpu_modules, false);
        for (StandIn::Twin& twin : stand_in().twins) {
            twin.recursion_bytes = needed;
            twin.stack_wish = wish;
        }
        return Program(graph, on(device));
    }
};

std::string tenth_of(const Program& program) { return to_json(program.run({.shot_offset = 10}).at(0)); }

TEST_CASE("a recursive function gets a deep stack, and the context's limit is put back afterwards") {
    const Driver driver;
    const CallersContext context(0);
    std::optional<Program> usual = Recursive(kFibonacci).load_needing(30'000);
    CHECK(tenth_of(*usual) == R"([["r", 55]])");
    const std::size_t usual_limit = stack_limit();

    std::optional<Program> deep =
        Recursive(std::string(kFibonacci) + "HUGRUN_STACK(200000)").load_needing(200'000, 200'000);
    CHECK(tenth_of(*deep) == R"([["r", 55]])");
    deep.reset();
    CHECK(stack_limit() == usual_limit);
    SECTION("as it was") {
        usual.reset();
        CHECK(stack_limit() == 1024);
    }
    SECTION("unless another library has set it since") {
        cuCtxSetLimit(CU_LIMIT_STACK_SIZE, 65'536);
        usual.reset();
        CHECK(stack_limit() == 65'536);
    }
}

TEST_CASE("a stack that the card cannot give is refused under cuda, and left to the host under auto") {
    const Driver driver({.memory = std::size_t{8} << 30});
    const Recursive program(std::string(kFibonacci) + "HUGRUN_STACK(200000)");
    const std::string reason =
        "asks for 200000 bytes of stack for its recursion, but this GPU allows it 32799";
    CHECK(mentions(error_of([&] { program.load_needing(0, 200'000); }).what(), reason));
    const Program on_host = program.load_needing(0, 200'000, Device::Auto);
    CHECK(mentions(on_host.notes()[0], reason));
    CHECK(tenth_of(on_host) == R"([["r", 55]])");
}

TEST_CASE("a stack that overflows is reported with its size and the remedy", "[.overflow]") {
    process_cache();
    const Program program = Recursive(kFibonacci).load_needing(100'000);
    const std::string message = program.run({.shot_offset = 10}).at(0).message;
    CHECK(mentions(message, "CUDA_ERROR_ILLEGAL_ADDRESS"));
    CHECK(mentions(message,
                   "may have overflowed the stack of 38912 bytes, and HUGRUN_STACK(bytes) asks for more"));
}

TEST_CASE("only modules that can recurse take a larger stack") {
    const auto [source, recurses] = GENERATE(table<std::string, bool>({
        {"__device__ int64_t fib(int64_t n) { printf(\"%lld\", n / (n - 3)); return pow(1.5, 1.0 * n); }",
         false},
        {"__device__ __noinline__ int64_t g(int64_t n) { return n * n; }\n"
         "__device__ __noinline__ int64_t h(int64_t n) { return g(n) + g(n + 1); }\n"
         "__device__ int64_t fib(int64_t n) { return h(n) * g(n); }",
         false},
        {"__device__ int64_t odd(int64_t n);\n"
         "__device__ __noinline__ int64_t even(int64_t n) { return n < 2 ? 1 : odd(n - 1) * odd(n - 2) + 1; "
         "}\n"
         "__device__ __noinline__ int64_t odd(int64_t n) { return n < 2 ? 2 : even(n - 1) + even(n - 2); }\n"
         "__device__ int64_t fib(int64_t n) { return even(n); }",
         true},
        {"__device__ int64_t g(int64_t n);\n__device__ int64_t (*volatile pointer)(int64_t) = g;\n"
         "__device__ int64_t g(int64_t n) { return n < 2 ? n : pointer(n - 1) + pointer(n - 2); }\n"
         "__device__ int64_t fib(int64_t n) { return pointer(n); }",
         true},
    }));
    CAPTURE(source);
    const Driver driver;
    const Recursive program(source);
    const Program loaded(program.graph, program.on(Device::Cuda));
    CHECK(count_of("cuCtxSetLimit") == (recurses ? 1 : 0));
}

TEST_CASE("recursion is found in precompiled units") {
    const bool is_ptx = GENERATE(true, false);
    const bool recurses = GENERATE(true, false);
    CAPTURE(is_ptx, recurses);
    const Driver driver;
    Recursive program(
        R"(extern "C" __device__ int64_t g(int64_t); __device__ int64_t fib(int64_t n) { return g(n); })");
    const std::string source = std::string(R"(extern "C" __device__ long long g(long long n) { return )") +
                               (recurses ? "n < 2 ? n : g(n - 1) + g(n - 2); }" : "n + 1; }");
    std::vector<std::string> options = {"--gpu-architecture=sm_90", "-rdc=true"};
    if (!is_ptx) options.emplace_back("-dlto");
    const cuda::Compilation compiled = cuda::compile(source, "unit.cu", {}, options);
    const std::string unit = is_ptx ? compiled.ptx : compiled.code.value();
    const std::string name = is_ptx ? "g.ptx" : "g.ltoir";
    program.folder.write(name, unit);
    program.file = program.folder.write(
        "m.json", R"({"units": ["m.cu", ")" + name + R"("], "functions": {"fib": {"kind": "public"}}})");
    const Program loaded(program.graph, program.on(Device::Cuda));
    CHECK(count_of("cuCtxSetLimit") == (recurses ? 1 : 0));
}

TEST_CASE("recursion is found in source that is linked with a precompiled unit") {
    const Driver driver;
    Recursive program(kFibonacci);
    program.folder.write("empty.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n");
    program.file = program.folder.write(
        "m.json", R"({"units": ["m.cu", "empty.ptx"], "functions": {"fib": {"kind": "public"}}})");
    const Program loaded(program.graph, program.on(Device::Cuda));
    CHECK(count_of("cuCtxSetLimit") == 1);
}

TEST_CASE("the search for recursion in PTX ignores comments and strings") {
    CHECK_FALSE(cuda::may_recurse(R"(.func f() { // call f;
        /* call f; */ .pragma "call f"; ret; } .entry k() { call.uni f, (); })"));
    CHECK(cuda::may_recurse(".func (.param .b32 r) f(.param .b32 a) { @%p1 call (r), f, (a); }"));
    CHECK(cuda::may_recurse(".entry k() { alloca.u64 %rd1, %rd2, 16; }"));
    CHECK_FALSE(cuda::may_recurse(".func f( /* cut short"));
}

}  // namespace
}  // namespace hugrun::test
