// Finding, building and keeping modules.

#include <malloc.h>

#include <filesystem>
#include <future>

#include "extension/files.hpp"
#include "runtime/modules/linker.hpp"
#include "tests/runtime/gpu/calls.hpp"

namespace hugrun::test {

TEST_CASE("a graph cannot reach the C library through a module", "[host]") {
    GpuProgram program("#include <stdlib.h>\n// labs");
    program.call_once("labs");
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

TEST_CASE("the cache follows a module's headers, and survives damage and races") {
    const Device device = GENERATE(from_range(devices()));
    GpuProgram program(
        "\xef\xbb\xbf#include \"parts/a.h\"\r\n__device__ int64_t f(int64_t x) { return x + kOffset; }");
    program.folder.write("parts/a.h", "#include \"b.h\"\n");
    program.folder.write("parts/b.h", "constexpr int kOffset = 1;");
    program.call_once("f");
    const CacheIn cache(program.folder.path() + "/cache");
    const auto entries = [&] {
        const std::filesystem::directory_iterator first(program.folder.path() + "/cache/hugrun");
        return std::vector<std::filesystem::path>(first, {});
    };
    CHECK(program.run(program.on(device)) == R"([["r", 1]])");
    REQUIRE(entries().size() == 1);

    const std::string sound = read_file(entries()[0]);
    replace_file(entries()[0], sound.substr(0, sound.size() / 2));
    CHECK(program.run(program.on(device)) == R"([["r", 1]])");
    CHECK(read_file(entries()[0]).size() > sound.size() * 3 / 4);

    program.folder.write("parts/b.h", "constexpr int kOffset = 2;");
    CHECK(program.run(program.on(device)) == R"([["r", 2]])");

    // Writers that race leave one sound entry, and nothing else.
    program.folder.write("parts/b.h", "constexpr int kOffset = 3;");
    const auto build = [&] { return to_json(program.load(device).run().at(0)); };
    std::future<std::string> racers[] = {std::async(build), std::async(build), std::async(build)};
    for (std::future<std::string>& racer : racers) CHECK(racer.get() == R"([["r", 3]])");
    CHECK(entries().size() == 1);
    CHECK(build() == R"([["r", 3]])");
}

TEST_CASE("a cache that cannot be written only costs a build") {
    const Device device = GENERATE(from_range(devices()));
    GpuProgram program("__device__ int64_t f(int64_t x) { return x + 4; }");
    program.call_once("f");
    // Even root can make neither a folder nor a file in these.
    program.folder.write("hugrun", "in the way");
    for (const std::string& folder : {program.folder.path(), std::string("/proc/self")}) {
        const CacheIn cache(folder);
        CHECK(program.run(program.on(device)) == R"([["r", 4]])");
    }
    CHECK(read_file(program.folder.path() + "/hugrun") == "in the way");
}

TEST_CASE("a million contexts, some ended by an exit, leak neither memory nor state", "[long]") {
    const Device device = GENERATE(from_range(devices()));
    GpuProgram program(kCounter);
    build_two_counters(program, "exit");
    constexpr std::uint64_t kShots = 500'000;
    std::size_t right = 0;
    std::vector<std::size_t> in_use;
    in_use.reserve(10);
    program.load(device).run({.shots = kShots, .threads = 1}, [&](const Shot& shot) {
        right += to_json(shot) == two_counters_exiting(shot.index);
        if (shot.index % (kShots / 5) == kShots / 5 - 1)
            in_use.push_back(mallinfo2().uordblks + mallinfo2().hblkhd);
    });
    CHECK(right == kShots);
    // The least that can be leaked for each context would come to 25 MB. Buffers of results vary by less.
    CHECK(in_use.back() < in_use.front() + 8'000'000);
}

TEST_CASE("a name in a graph resolves only within the allowed folders") {
    const ScratchFolder root;
    const std::string inside = root.write("allowed/sub/m.cu", "");
    const std::string outside = root.write("allowed-not/x.cu", "");
    std::filesystem::create_symlink(outside, root.path() + "/allowed/link.cu");
    const ModuleOptions options{
        .files = {{"given.so", outside}},
        .folders = {root.path() + "/missing", root.path() + "/allowed", root.path() + "/allowed/sub"}};
    const auto resolves_to = [&](const std::string& name, const std::string& file) {
        return std::filesystem::equivalent(modules::resolve_module(name, options), file);
    };
    CHECK(resolves_to("sub/m.cu", inside));
    CHECK(resolves_to(inside, inside));
    CHECK(resolves_to("/elsewhere/m.cu", inside));
    CHECK(resolves_to("given.so", outside));
    for (const std::string& name : {outside, std::string("../allowed-not/x.cu"), std::string("link.cu"),
                                    std::string("sub"), std::string()}) {
        CAPTURE(name);
        CHECK(error_of([&] { modules::resolve_module(name, options); }).code() == Code::ModuleNotFound);
    }
}

}  // namespace hugrun::test
