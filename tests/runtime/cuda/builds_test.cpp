// What NVRTC's builds depend on, and what both back ends find that a module's code can do.

#include <cstdlib>
#include <filesystem>

#include "extension/files.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/gpu/cuda_compile.hpp"
#include "runtime/gpu/host/build.hpp"
#include "runtime/gpu/manifest/manifest.hpp"
#include "runtime/gpu/planned_module.hpp"
#include "tests/runtime/gpu/calls.hpp"

namespace hugrun::test {
namespace {

using Names = std::vector<std::string>;

gpu::Plan plan_of(const std::string& path) {
    const modules::Lookup lookup{"f", Signature({types::integer()}, {types::integer()})};
    return {gpu::Manifest(path), {&lookup, 1}, false};
}

gpu::CudaBuild for_cuda(const std::string& path) {
    const gpu::Plan plan = plan_of(path);
    return gpu::build_for_cuda(plan.device, plan.precompiled, 90);
}

/// Sets a variable of the environment for as long as it lasts.
struct Variable {
    Variable(const char* name, const std::string& value) : name(name) { setenv(name, value.c_str(), 1); }
    Variable(const Variable&) = delete;
    Variable& operator=(const Variable&) = delete;
    ~Variable() { unsetenv(name); }

    const char* name;
};

}  // namespace

TEST_CASE("NVRTC's cached builds follow the headers that it read") {
    const ScratchFolder folder;
    const CacheIn cache(folder.path() + "/cache");
    const Variable path("CPATH", folder.path() + "/first:" + folder.path() + "/second");
    const std::string module = folder.write("own/m.cu",
                                            "#define NAME <a.h>\n#include NAME\n"
                                            "__device__ int64_t f(int64_t x) { return x ^ V; }");
    const auto has = [&](const char* value) { return mentions(for_cuda(module).ptx, value); };
    const auto last_build = [&] {
        return std::filesystem::directory_iterator(folder.path() + "/cache/hugrun")->last_write_time();
    };
    folder.write("second/a.h", "#include <b.h>");
    folder.write("second/b.h", "#define V 71001");
    CHECK(has("71001"));
    const auto first_build = last_build();
    folder.write("own/notes.txt", "");
    CHECK(has("71001"));
    CHECK((last_build() == first_build));

    folder.write("second/b.h", "#define V 71002");
    CHECK(has("71002"));
    folder.write("first/b.h", "#define V 71003");
    CHECK(has("71003"));
    folder.write("own/a.h", "#define V 71004");
    CHECK(has("71004"));
}

TEST_CASE("both back ends tell what a module's code can do") {
    struct Case {
        const char* source;
        Names written = {};
        bool calls_out = false;
    };
    const Case each = GENERATE(values<Case>({
        {"__device__ int64_t f(int64_t x) { assert(x > 0); return sin(double(x)) * erfinv(0.1 * x); }"},
        {"__device__ int a[] = {1, 2}; __constant__ int b[] = {3, 4}; __device__ const int c[] = {5, 6};"
         "__device__ const int* const rows[] = {a, c};"
         "__device__ int sum(const int* p, int n) { return n == 0 ? 0 : p[n & 1] * sum(p, n - 1) + sum(p, n "
         "/ 2); }"
         "__device__ void unused() { a[0] = 1; }"
         "__device__ int64_t f(int64_t x) { static int d[] = {7, 8}; return sum(a, x) + sum(b, x) + "
         "rows[x][x] + d[x]; }"},
        {"__device__ int64_t f(int64_t x) { __shared__ volatile int s[4]; s[x] = 1; return s[0]; }"},
        {"__device__ int64_t f(int64_t x) { printf(\"%d\", int(x)); return x; }", {}, true},
        {"namespace n { __device__ int a; } __device__ int64_t f(int64_t) { return atomicAdd(&n::a, 1); }",
         {"n::a"}},
        {"__device__ int a[4]; __device__ int* const rows[] = {a, a + 2};"
         "__device__ int64_t f(int64_t x) { rows[x][0] += 1; return a[0]; }",
         {"a"}},
        {"__device__ int a[4]; struct Span { int* p; int64_t n; };"
         "__device__ __noinline__ Span all(int64_t n) { return {a, n}; }"
         "__device__ __noinline__ void bump(Span s) { s.p[s.n] += 1; }"
         "__device__ int64_t f(int64_t x) { bump(all(x)); return a[0]; }",
         {"a"}},
        {"__device__ int a[4]; __device__ void up(int* p) { ++*p; } __device__ void down(int* p) { --*p; }"
         "__device__ void (*const steps[])(int*) = {up, down};"
         "__device__ int64_t f(int64_t x) { steps[x](a); return a[0]; }",
         {"a"}},
        {"__device__ int a[4]; struct State { int* p; }; HUGRUN_STATE(State)"
         "__device__ int64_t f(State& s, int64_t x) { if (x == 0) s.p = a; return s.p[x]++; }",
         {"a"}},
    }));
    CAPTURE(each.source);
    process_cache();
    const ScratchFolder folder;
    const std::string module = folder.write("m.cu", each.source);
    for (const gpu::Effects& effects :
         {for_cuda(module).effects, gpu::build_for_host(plan_of(module).device, {}).effects}) {
        CHECK(effects.written_globals == each.written);
        CHECK(effects.calls_out == each.calls_out);
    }
    const std::unique_ptr<const modules::Module> loaded =
        gpu::load_plan(plan_of(module), *gpu::host_back_end());
    CHECK(loaded->has_side_effects() == (each.calls_out || !each.written.empty()));
    CHECK((loaded->most_lanes() == 1) == !each.written.empty());
}

TEST_CASE("the host's compiler alone knows plain tables to be constant") {
    process_cache();
    const Variable host_only("HUGRUN_HOST_ONLY", "1");
    const ScratchFolder folder;
    const std::string module = folder.write(
        "m.cu",
        "__device__ int a[] = {1, 2}; __constant__ int b[] = {3, 4}; __device__ int c[2];"
        "__device__ int64_t f(int64_t x) { const int* volatile p = b; return a[x] + p[x] + c[x]++; }");
    CHECK(gpu::build_for_host(plan_of(module).device, {}).effects.written_globals == Names{"c"});
}

TEST_CASE("a global that a precompiled unit writes is found") {
    process_cache();
    const bool writes = GENERATE(false, true);
    const bool is_ptx = GENERATE(false, true);
    CAPTURE(writes, is_ptx);
    const std::string code = std::string("static __device__ int cells[] = {1, 5, 2};") +
                             "extern \"C\" __device__ int g(int x) { return cells[x]" +
                             (writes ? "++; }" : "; }");
    const Names options = {"--gpu-architecture=sm_90", is_ptx ? "-rdc=true" : "-dlto"};
    const cuda::Compilation unit = cuda::compile(code, "unit.cu", {}, options);
    const ScratchFolder folder;
    const std::string name = is_ptx ? "unit.ptx" : "unit.ltoir";
    folder.write(name, is_ptx ? unit.ptx : unit.code.value());
    folder.write("m.cu",
                 "extern \"C\" __device__ int g(int); __device__ const int table[] = {2, 0, 1};"
                 "__device__ int64_t f(int64_t x) { return g(table[x]); }");
    const Names written =
        for_cuda(folder.write("m.json", R"({"units": ["m.cu", ")" + name +
                                            R"("], "functions": {"f": {"kind": "public"}}})"))
            .effects.written_globals;
    CAPTURE(written);
    // LTO-IR cannot be read, so its variables count as written whatever it does.
    REQUIRE(written.size() == (writes || !is_ptx ? 1 : 0));
    if (!written.empty()) CHECK(mentions(written[0], "cells"));
}

}  // namespace hugrun::test
