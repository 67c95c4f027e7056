// Runs on the host back end, and on CUDA too where there is a GPU. With HUGRUN_NEED_GPU it runs on CUDA
// alone, and so needs no host compiler.

#include <filesystem>

#include "extension/files.hpp"
#include "hugrun/graph/package.hpp"
#include "runtime/gpu/back_end.hpp"
#include "runtime/gpu/linker.hpp"
#include "tests/gpu/calls.hpp"

namespace hugrun::test {
namespace {

std::vector<Device> devices() {
    static const std::vector<Device> found = []() -> std::vector<Device> {
        if (std::getenv("HUGRUN_NEED_GPU") != nullptr) return {Device::Cuda};
        try {
            gpu::cuda_back_end();
        } catch (const Error& error) {
            WARN("Nothing here runs on a GPU: " << error.what());
            return {Device::Cpu};
        }
        return {Device::Cpu, Device::Cuda};
    }();
    return found;
}

/// Calls `function(int64) -> int64` once, with 20.
void call_once(GpuProgram& program, const std::string& function) {
    Wire context = program.open();
    output(program.body, "r",
           program.call(context, function, {integer(program.body, 20)}, {types::integer()})[0]);
    program.dispose(context);
    program.body.finish();
}

}  // namespace

TEST_CASE("scalars of every kind cross in both directions") {
    const Device device = GENERATE(from_range(devices()));
    const Row results = {types::float64(), types::integer(), types::integer(3), types::boolean(),
                         types::usize()};
    GpuProgram program(R"(
        #include <cstdint>
        #include <math.h>
        extern "C" __device__ double mix(int8_t a, double b, bool c, uint16_t d, int32_t e) { return a * b + c + d - sqrt(1.0 * e); }
        extern "C" __device__ unsigned long long flip(long long x) { return ~x + __popcll(x); }
        extern "C" __device__ int8_t negate(int8_t x) { return -x; }
        extern "C" __device__ bool yes() { return true; }
        __device__ uint64_t same(uint64_t x) { return x; }
        HUGRUN_ID(18446744073709551615ULL, same)
        extern "C" __device__ void nothing() {})",
                       results);
    RegionBuilder& body = program.body;
    Wire context = program.open();
    program.call(context, "nothing", {}, {});
    const Wires mixed = {body.load(Constant::integer(-3, 3)), body.load(Constant::float64(0.5)),
                         body.load(Constant::boolean(true)), body.load(Constant::unsigned_integer(65535, 4)),
                         body.load(Constant::integer(16, 5))};
    const Wires values = {
        program.call(context, "mix", mixed, {results[0]})[0],
        program.call(context, "flip", {integer(body, 0x123456789abcdef0)}, {results[1]})[0],
        program.call(context, "negate", {body.load(Constant::integer(5, 3))}, {results[2]})[0],
        program.call(context, "yes", {}, {results[3]})[0],
        program.call(context, "18446744073709551615", {index(body, UINT64_MAX)}, {results[4]})[0]};
    program.dispose(context);
    body.finish(values);
    CHECK(program.run(program.on(device)) ==
          R"([["return", [65530.5, -1311768467463790289, -5, true, 18446744073709551615]]])");
}

TEST_CASE("state belongs to one context, and never reaches another shot") {
    const Device device = GENERATE(from_range(devices()));
    GpuProgram program(kCounter);
    build_two_counters(program, "exit");
    std::size_t right = 0;
    Program(program.graph, program.on(device)).run({.shots = 20'000, .threads = 3}, [&](const Shot& shot) {
        right += to_json(shot) == two_counters_exiting(shot.index);
    });
    CHECK(right == 20'000);
}

TEST_CASE("the programs that Guppy compiled give their stated results") {
    const Device device = GENERATE(from_range(devices()));
    const ScratchFolder cache;
    setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
    const ModuleOptions modules{
        {{"tally.so", project_file("tests/data/gpu/tally.cu")}}, {project_file("examples")}, device};
    const auto run = [&](std::string_view file) {
        return Program(load_package(project_file(file)).modules.at(0), {.modules = modules})
            .run({.shots = 2000, .seed = 1});
    };

    const std::vector<Output> tallies = {{"total", {std::int64_t{79}}}, {"scaled", {-8.5}}};
    const std::vector<Shot> contexts = run("tests/data/gpu/contexts.hugr");
    CHECK(std::ranges::count(contexts, tallies, &Shot::outputs) == 2000);
    CHECK(is_plausible(std::ranges::count(contexts, "heads", &Shot::message), 2000, 0.5));

    std::size_t corrections = 0;
    std::size_t restored = 0;
    for (const Shot& shot : run("examples/repetition.hugr")) {
        corrections += shot.outputs.size() - 1;
        restored += to_json(shot.outputs.back().datum) == "[false, false, false]";
    }
    CHECK(restored == 2000);
    CHECK(is_plausible(corrections, 6000, 0.25));
}

TEST_CASE("a module that does not fit the program is refused before the first shot") {
    const Device device = GENERATE(from_range(devices()));
    const auto refusal = [&](std::string_view source, const std::string& function = "f") {
        GpuProgram program(source);
        call_once(program, function);
        return error_of([&] { Program(program.graph, program.on(device)); });
    };
    for (const std::string_view wrong :
         {"double f(int64_t)", "int64_t f(int32_t)", "int64_t f()", "int64_t f(int64_t&)", "void f(int64_t)",
          "int64_t f(int64_t, int64_t)", "int64_t f(int64_t*)"}) {
        const Error error = refusal("__device__ " + std::string(wrong) + ";");
        CAPTURE(wrong, error.what());
        CHECK(error.code() == Code::WrongPrototype);
        CHECK(mentions(error.what(), "m.cu declares f as "));
        CHECK(mentions(error.what(), "but the program calls it as int64_t(int64_t)"));
    }
    const Error broken = refusal("\n__device__ int64_t f(int64_t x) { return x + oops; }");
    CHECK(broken.code() == Code::ModuleDoesNotCompile);
    CHECK(mentions(broken.what(), device == Device::Cpu ? "m.cu:2:" : "m.cu(2)"));
    CHECK(mentions(broken.what(), "oops"));

    CHECK(refusal(kCounter).code() == Code::UndefinedFunction);
    CHECK(mentions(refusal(kCounter, "7").what(), "has no function with the id 7"));
    CHECK(mentions(refusal(kCounter, "bump(); evil").what(), "must be a C identifier"));
}

TEST_CASE("a graph cannot reach the C library through a module", "[host]") {
    GpuProgram program("#include <stdlib.h>\n// labs\nextern \"C\" long labs(long) noexcept;");
    call_once(program, "labs");
    CHECK(error_of([&] { Program(program.graph, program.on(Device::Cpu)); }).code() ==
          Code::UndefinedFunction);
}

TEST_CASE("a module that is chosen at run time must have the function only if it is called") {
    const Device device = GENERATE(from_range(devices()));
    GpuProgram program(kCounter);
    program.folder.write("other.cu", "__device__ void unrelated() {}");
    RegionBuilder& body = program.body;
    const Wire is_first =
        arithmetic(body, "ieq", {body.add("tket.qsystem.utils.GetCurrentShot")[0], integer(body, 0)});
    std::vector<RegionBuilder> cases = body.conditional(is_first, {}, {gpu::module()});
    cases[0].finish({cases[0].load(gpu::module_constant("other.cu"))});
    const Wire module = cases[1].finish({cases[1].load(gpu::module_constant("m.cu"))})[0];
    Wire context = program.open();
    output(body, "r", program.call(context, "bump", {integer(body, 1)}, {types::integer()}, module)[0]);
    program.dispose(context);
    body.finish();

    const std::vector<Shot> shots = Program(program.graph, program.on(device)).run({.shots = 3});
    REQUIRE(shots.size() == 2);
    CHECK(to_json(shots[0]) == R"([["r", 101]])");
    CHECK(shots[1].code == 70002);
    CHECK(mentions(shots[1].message, "other.cu defines no function named bump"));
}

TEST_CASE("the cache follows a module's headers, and survives damage") {
    const Device device = GENERATE(from_range(devices()));
    GpuProgram program(
        "\xef\xbb\xbf#include \"parts/a.h\"\r\n__device__ int64_t f(int64_t x) { return x + kOffset; }");
    program.folder.write("parts/a.h", "#include \"b.h\"\n");
    program.folder.write("parts/b.h", "constexpr int kOffset = 1;");
    call_once(program, "f");
    const auto entries = [&] {
        const std::filesystem::directory_iterator first(program.folder.path() + "/cache/hugrun");
        return std::vector<std::filesystem::path>(first, {});
    };
    CHECK(program.run(program.on(device)) == R"([["r", 21]])");
    REQUIRE(entries().size() == 1);

    const std::string sound = read_file(entries()[0]);
    replace_file(entries()[0], sound.substr(0, sound.size() / 2));
    CHECK(program.run(program.on(device)) == R"([["r", 21]])");
    CHECK(read_file(entries()[0]).size() == sound.size());

    program.folder.write("parts/b.h", "constexpr int kOffset = 2;");
    CHECK(program.run(program.on(device)) == R"([["r", 22]])");
    CHECK(entries().size() == 2);
}

TEST_CASE("a name in a graph resolves only within the allowed folders") {
    const ScratchFolder root;
    const std::string inside = root.write("allowed/sub/m.cu", "");
    const std::string outside = root.write("allowed-not/x.cu", "");
    std::filesystem::create_symlink(outside, root.path() + "/allowed/link.cu");
    const ModuleOptions options{
        {{"given.so", outside}},
        {root.path() + "/missing", root.path() + "/allowed", root.path() + "/allowed/sub"}};
    const auto resolves_to = [&](const std::string& name, const std::string& file) {
        return std::filesystem::equivalent(gpu::resolve_module(name, options), file);
    };
    CHECK(resolves_to("sub/m.cu", inside));
    CHECK(resolves_to(inside, inside));
    CHECK(resolves_to("/elsewhere/m.cu", inside));
    CHECK(resolves_to("given.so", outside));
    for (const std::string& name : {outside, std::string("../allowed-not/x.cu"), std::string("link.cu"),
                                    std::string("sub"), std::string()}) {
        CAPTURE(name);
        CHECK(error_of([&] { gpu::resolve_module(name, options); }).code() == Code::ModuleNotFound);
    }
}

}  // namespace hugrun::test
