// How a manifest's data gets to the card.

#include <algorithm>

#include "tests/runtime/cuda/stand_in/stand_in.hpp"
#include "tests/runtime/gpu/calls.hpp"

namespace hugrun::test {

TEST_CASE("data is uploaded once, whatever the shots, contexts, threads and runs") {
    constexpr std::size_t kBytes = std::size_t{8} << 20;
    GpuProgram program(
        "__device__ int64_t f(int64_t i, const uint8_t* bytes) { return bytes[8000000 + i % 3]; }");
    program.folder.write("bytes.bin", std::string(kBytes, '\0').replace(8'000'000, 3, "abc"));
    program.file = program.folder.write("m.json", R"({"units": ["m.cu"],
        "data": {"bytes": {"type": "u8[n]", "file": "bytes.bin"}},
        "functions": {"f": {"kind": "public", "data": ["bytes"]}}})");
    const Wire shot = program.body.add("tket.qsystem.utils.GetCurrentShot")[0];
    Wire contexts[] = {program.open(), program.open()};
    for (Wire& context : contexts)
        output(program.body, "r", program.call(context, "f", {shot}, {types::integer()})[0]);
    for (const Wire context : contexts) program.dispose(context);
    program.body.finish();

    stand_in().calls.clear();
    stand_in().most_allocated = 0;
    const Program loaded = program.load(Device::Cuda);
    for (int run = 0; run < 2; ++run) {
        const std::vector<Shot> shots = loaded.run({.shots = 3000, .threads = 2, .group_size = 64});
        CHECK(to_json(shots.at(2999)) == R"([["r", 99], ["r", 99]])");
    }
    const auto is_upload = [](const std::string& call) { return call.starts_with("cuMemcpyHtoD"); };
    CHECK(std::ranges::count_if(stand_in().calls, is_upload) == 1);
    CHECK(stand_in().most_allocated >= kBytes);
    CHECK(stand_in().most_allocated < 2 * kBytes);
}

}  // namespace hugrun::test
