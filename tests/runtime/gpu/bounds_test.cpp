// The host back end catches a kernel that goes outside a manifest's buffer, and names both.

#include <numeric>

#include "runtime/gpu/loader.hpp"
#include "tests/runtime/gpu/calls.hpp"

namespace hugrun::test {
namespace {

using Int = std::int64_t;

constexpr std::string_view kKernels = R"(
    struct Kept { int64_t* totals; };
    HUGRUN_STATE(Kept)

    __global__ void start(Kept& kept, float* cells, int64_t* totals, uint8_t* flags) {
        cells[threadIdx.x] = 1;
        kept.totals = totals;
    }
    __global__ void poke(int64_t target, int64_t i, const int16_t* table, float* cells, uint8_t* flags,
                         int64_t* totals, int64_t* result) {
        if (target == 0) atomicAdd(&cells[i], 1.0F);
        if (target == 1) flags[i] = 0;
        if (target == 2) totals[i] += 1;
        if (target == 3) result[i] = 0;
        if (target == 4) *result = table[i];
        if (target == 5) const_cast<int16_t*>(table)[i] = 1;
        if (target == 6) for (int64_t k = 0; k < i; ++k) totals[k] = k;
    }
    __global__ void finish(Kept& kept, const float* cells, int64_t* result) {
        for (int i = 0; i < 5; ++i) *result += cells[i];
        *result += 100 * kept.totals[1];
    }
)";

constexpr std::string_view kManifest = R"({
  "units": ["k.cu", "k.cpp"],
  "state": ["totals: i64[3]"],
  "data": {"table": {"type": "i16[n]", "file": "table.bin"}},
  "functions": {
    "start": {"kind": "cuda_kernel", "outputs": ["cells: f32[5]", "totals: i64[3]", "flags: u8[3]"], "block": [5]},
    "poke": {"kind": "cuda_kernel", "inputs": ["target: i64", "i: i64", "table: i16[n]"],
             "outputs": ["cells: f32[5]", "flags: u8[3]", "totals: i64[3]", "result: i64"]},
    "on_cpu": {"kind": "cpu_kernel", "inputs": ["target: i64", "i: i64"], "outputs": ["cells: f32[5]"]},
    "finish": {"kind": "cuda_kernel", "inputs": ["cells: f32[5]"], "outputs": ["result: i64"]},
    "f": {"kind": "public", "inputs": ["target", "i"], "outputs": ["result"], "temporaries": ["cells", "flags"], "steps": [
      {"call": "start", "bind": {"cells": "cells", "totals": "totals", "flags": "flags"}},
      {"call": "poke", "bind": {"target": "target", "i": "i", "table": "table", "cells": "cells", "flags": "flags",
                                "totals": "totals", "result": "result"}},
      {"call": "on_cpu", "bind": {"target": "target", "i": "i", "cells": "cells"}},
      {"call": "finish", "bind": {"cells": "cells", "result": "result"}}]}
  }
})";

std::unique_ptr<const modules::Module> load_poker() {
    process_cache();
    const ScratchFolder folder;
    folder.write("k.cu", kKernels);
    folder.write("k.cpp",
                 "void on_cpu(long target, long i, float* cells) { if (target == 7) cells[i] = 9; }");
    folder.write("table.bin", std::string(256, '\1'));
    const modules::Lookup lookup{"f", Signature({types::integer(), types::integer()}, {types::integer()})};
    const ModuleOptions options{.device = Device::Cpu};
    std::vector<std::string> notes;
    return gpu::Loader(options, notes).load(folder.write("m.json", kManifest), {&lookup, 1}, {});
}

/// Makes lane 0 of a group poke `target` at `index`, and the others nothing. Returns the result of each lane.
std::vector<Word> poke(modules::Session& session, std::size_t width, Int target, Int index) {
    std::vector<modules::Lane> lanes(width);
    std::iota(lanes.begin(), lanes.end(), 0);
    std::vector<Word> arguments(2 * width, -1);
    arguments[0] = target;
    arguments[1] = index;
    session.call(0, lanes, arguments);
    std::vector<Word> results(width);
    session.wait(lanes, results);
    return results;
}

struct Overrun {
    Int target;
    Int index;
    std::string_view kernel;
    std::string_view message;
};

constexpr Overrun kOverruns[] = {
    {0, 5, "poke", R"(past the end of the temporary "cells: f32[5]", at byte 20 of 20)"},
    {0, 100'000, "poke", R"(past the end of the temporary "cells: f32[5]", at byte 400000 of 20)"},
    {0, -1, "poke", R"(wrote before the start of the temporary "cells: f32[5]", at byte -4 of 20)"},
    {0, -900, "poke", R"(before the start of the temporary "cells: f32[5]", at byte -3600 of 20)"},
    {0, -100'000, "poke", R"(before the start of the temporary "cells: f32[5]", at byte -400000 of 20)"},
    {1, 3, "poke", R"(past the end of the temporary "flags: u8[3]", at byte 3 of 3)"},
    {1, -1, "poke", R"(before the start of the temporary "flags: u8[3]", at byte -1 of 3)"},
    {2, 3, "poke", R"(wrote past the end of the state "totals: i64[3]", at byte 24 of 24)"},
    {2, -1, "poke", R"(wrote before the start of the state "totals: i64[3]", at byte -8 of 24)"},
    {2, 100'000, "poke", R"(past the end of the state "totals: i64[3]", at byte 800000 of 24)"},
    {6, 1'000'000, "poke", R"(wrote past the end of the state "totals: i64[3]", at byte 24 of 24)"},
    {3, 1, "poke", R"(past the end of the output "result: i64", at byte 8 of 8)"},
    {3, -1, "poke", R"(before the start of the output "result: i64", at byte -8 of 8)"},
    {4, 128, "poke", R"(past the end of the data "table: i16[128]", at byte 256 of 256)"},
    {5, 7, "poke", R"(wrote to the data "table: i16[128]", which is read-only)"},
    {7, 5, "on_cpu", R"(past the end of the temporary "cells: f32[5]")"},
    {7, -1, "on_cpu", R"(before the start of the temporary "cells: f32[5]")"},
};

}  // namespace

TEST_CASE("a kernel that goes outside a buffer on the host is named, with the buffer", "[host][signal]") {
    const std::unique_ptr<const modules::Module> module = load_poker();
    const StopFlag never = false;
    for (const std::size_t width : {1, 40}) {
        for (const Overrun& overrun : kOverruns) {
            CAPTURE(width, overrun.target, overrun.index);
            const std::unique_ptr<modules::Session> session = module->open(never);
            const Error error = error_of([&] { poke(*session, width, overrun.target, overrun.index); });
            CHECK(mentions(error.what(), "the kernel " + std::string(overrun.kernel) + " in "));
            CHECK(mentions(error.what(), overrun.message));
            // The fault leaves nothing behind for the next shot.
            session->reset_all();
            CHECK(poke(*session, width, -1, 0) == std::vector<Word>(width, 5));
        }
    }
}

TEST_CASE("the first and last items of a buffer are within it, and state stays where it is", "[host]") {
    const std::unique_ptr<const modules::Module> module = load_poker();
    const StopFlag never = false;
    const std::unique_ptr<modules::Session> session = module->open(never);
    using Words = std::vector<Word>;
    CHECK(poke(*session, 2, 0, 0) == Words{6, 5});
    CHECK(poke(*session, 2, 0, 4) == Words{6, 5});
    CHECK(poke(*session, 2, 1, 2) == Words{5, 5});
    CHECK(poke(*session, 2, 4, 127) == Words{5 + 0x101, 5});
    CHECK(poke(*session, 2, 7, 4) == Words{13, 5});
    CHECK(poke(*session, 2, 2, 1) == Words{105, 5});
    CHECK(poke(*session, 2, 2, 1) == Words{205, 5});
    CHECK(poke(*session, 2, 6, 3) == Words{105, 5});
}

}  // namespace hugrun::test
