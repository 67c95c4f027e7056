// Modules that are one .cu file.

#include "hugrun/graph/package.hpp"
#include "tests/runtime/gpu/calls.hpp"

namespace hugrun::test {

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
    CHECK(to_json(program.load(device).run().at(0)) ==
          R"([["return", [65530.5, -1311768467463790289, -5, true, 18446744073709551615]]])");
}

TEST_CASE("state belongs to one context, and never reaches another shot") {
    const Device device = GENERATE(from_range(devices()));
    GpuProgram program(kCounter);
    build_two_counters(program, "exit");
    std::size_t right = 0;
    program.load(device).run({.shots = 2000, .threads = 3}, [&](const Shot& shot) {
        right += to_json(shot) == two_counters_exiting(shot.index);
    });
    CHECK(right == 2000);
}

TEST_CASE("the programs that Guppy compiled give their stated results") {
    const Device device = GENERATE(from_range(devices()));
    const ModuleOptions modules{.files = {{"tally.so", project_file("tests/data/gpu/tally.cu")}},
                                .folders = {project_file("examples")},
                                .device = device};
    const auto run = [&](std::string_view file) {
        return load(load_package(project_file(file)).modules.at(0), {.modules = modules})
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
        program.call_once(function);
        return error_of([&] { program.load(device); });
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

TEST_CASE("a struct is refused unless it is laid out as the program's tuple") {
    const Device device = GENERATE(from_range(devices()));
    const auto refusal = [&](const std::string& fields) {
        GpuProgram program("struct S { " + fields + " }; __device__ void f(const S&) {}");
        Wire context = program.open();
        const Constant small = Constant::integer(1, 3);
        program.call(context, "f",
                     {program.body.load(Constant::tuple({small, small, Constant::integer(1, 5)}))}, {});
        program.dispose(context);
        program.body.finish();
        return error_of([&] { program.load(device); });
    };
    for (const char* fields : {"int8_t a, b; float c;", "int32_t a, c;", "int8_t a, b, c; int32_t d;"}) {
        CAPTURE(fields);
        CHECK(mentions(refusal(fields).what(),
                       "but the program calls it as void(struct {int8_t; int8_t; int32_t;})"));
    }
    // This has the right types, size and alignment.
    const Error misplaced = refusal("int8_t a; alignas(2) int8_t b; int32_t c;");
    CHECK(misplaced.code() == Code::WrongPrototype);
    CHECK(mentions(misplaced.what(), "a struct whose fields are not at their natural offsets"));
}

}  // namespace hugrun::test
