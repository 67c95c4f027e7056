// What is wrong with a manifest, or with a program's use of it, is said before the first shot.

#include "tests/runtime/gpu/script.hpp"

namespace hugrun::test {
namespace {

constexpr std::string_view kSource = R"(
    __device__ int64_t helper(int64_t x) { return x; }
    template <class T> __global__ void scale(const T* x, T factor, T* y) { y[threadIdx.x] = factor * x[threadIdx.x]; }
    __global__ void other() {}
)";

constexpr std::string_view kSound = R"({
  "units": ["k.cu"],
  "state": ["kept: i64[4]"],
  "operators": {},
  "functions": {
    "helper": {"kind": "cuda_internal"},
    "other": {"kind": "cuda_kernel"},
    "scale": {"kind": "cuda_kernel", "template": ["T"], "inputs": ["x: T[n]", "factor: T"], "outputs": ["y: T[n]"], "block": ["n"]},
    "f": {"kind": "public", "id": 3, "inputs": ["a: T[m]"], "outputs": ["b"], "temporaries": ["t"],
          "steps": [{"call": "scale", "bind": {"x": "a", "factor": 2, "y": "b"}}]}
  }
})";

struct Fault {
    std::string_view sound;
    std::string_view faulty;
    std::string_view message;
};

constexpr std::string_view kStep = R"({"call": "scale", "bind": {"x": "a", "factor": 2, "y": "b"}})";

constexpr Fault kFaults[] = {
    {R"("units")", R"("unit")", "at $.unit: no such key belongs here, only $schema, units, state"},
    {R"("k.cu")", R"("missing.cu")", "at $.units[0]: cannot open"},
    {R"("k.cu")", R"("k.c")", "at $.units[0]: the name of a unit ends in"},
    {R"("k.cu")", R"("k.cu", "k.cu")", "at $.units[1]: this unit is listed twice"},
    {"kept: i64[4]", "kept", "at $.state[0]: kept needs a type"},
    {"i64[4]", "i64[n]", "at $.state[0]: nothing gives the size n a value"},
    {"i64[4]", "long[4]", "there is no type long"},
    {"i64[4]", "i64[4", "expected ']' at the end of"},
    {"i64[4]", "i64[2 - 2]", "a length must be at least 1, found 0"},
    {"i64[4]", "i64[65536, 65536]", "a buffer takes at most 4 GiB"},
    {"i64[4]", "i64[4 / 0]", "cannot divide the size 4 by 0"},
    {"i64[4]", "i64[9223372036854775807 + 1]", "overflows"},
    {"i64[4]", "sparse(f64[4], 9)", "a sparse matrix has two dimensions"},
    {R"("helper")", R"x("helper(); evil")x", "is not a C identifier"},
    {R"("helper")", R"("absent")", "at $.functions.absent: k.cu defines no function named absent"},
    {R"("helper")", R"("other")", "given twice"},
    {"cuda_internal", "internal", "at $.functions.helper.kind: expected one of public, cuda_kernel"},
    {"cuda_internal", "cpu_internal", "must name a unit that can hold this: none"},
    {R"("cuda_internal")", R"("public", "id": 3)", "at $.functions.f.id: another function has this id"},
    {R"("cuda_internal")", R"("cuda_internal", "block": [1])", "at $.functions.helper.block: no such key"},
    {"y: T[n]", "x: T[n]", R"(outputs[0]: x is in "inputs" already, and a name has one role)"},
    {R"(["t"])", R"(["kept"])", R"(kept is in "state" already)"},
    {R"(["n"])", R"([1, 1, 1, 1])", "block: there are at most 3 dimensions"},
    {R"(["n"])", R"(["300 * n"])", "block[0]: this comes to 1200, but must be from 1 to 1024"},
    {R"(["n"])", R"([32, "16 * n"])", "block: this comes to 2048 threads"},
    {R"(["n"])", R"(["m"])", "block[0]: nothing gives the size m a value"},
    {R"(["n"])", R"(["n"], "grid": [1, 65536])", "grid[1]: this comes to 65536"},
    {R"(["n"])", R"(["n"], "min_blocks": 0)", "min_blocks: this comes to 0"},
    {R"("call": "scale")", R"("call": "helper")",
     "call: helper is cuda_internal, and a step calls only kernels"},
    {R"("call": "scale")", R"("call": "scales")", "there is no kernel scales"},
    {R"("call": "scale")", R"("call": "k.cu")",
     "only a unit with one kernel can stand for it; the kernels are: other, scale"},
    {R"("factor": 2, )", "", "steps[0].bind: the argument factor of scale is not bound"},
    {R"("factor": 2)", R"("factor": 2, "z": 1)", "bind.z: scale has no argument z; it has: x, factor, y"},
    {R"("factor": 2)", R"("factor": "kept")",
     R"(the input "factor: T" of scale is i64 here, but kept is i64[4])"},
    {R"("factor": 2)", R"("factor": 2.5)", "is i64 here, which cannot hold 2.5"},
    {R"("factor": 2)", R"("factor": true)", "is i64 here, which cannot hold true"},
    {R"("factor": 2)", R"("factor": "nobody")", "neither a buffer nor a size"},
    {R"("factor": 2)", R"("factor": [1, 2])", "cannot take a pack of 2 members"},
    {R"("x": "a")", R"("x": 1)", "is i64[4] here, which cannot hold 1"},
    {R"("x": "a")", R"("x": "t")", "reads t, which no earlier step writes"},
    {R"("x": "a")", R"("x": "b")", "shares b with another argument"},
    {R"("y": "b")", R"("y": 1)", R"(the output "y: T[n]" of scale needs a buffer)"},
    {R"("y": "b")", R"("y": "a")", "cannot take a, which is an input of the function"},
    {R"("y": "b")", R"("y": "t")", "outputs[0]: no step writes the output b"},
    {"y: T[n]", "y: T[n + 1]", "is i64[5] here, but b is i64[4]"},
    {"a: T[m]", "a: f64[m]",
     R"(f has "a: f64[m]", here f64[4], but the program calls it as (i64[4]) -> (i64[4]))"},
    {R"(["b"])", R"(["b", "c"])", "f has 1 input and 2 outputs, but the program calls it as"},
    {R"("f")", R"("g")", "has no function named f; its public ones are: g"},
    {kStep, R"({"call": "hugrun.transform", "operator": "square", "bind": {}})",
     "operator: expected one of helper, plus"},
    {kStep, R"({"call": "hugrun.transform", "operator": "plus", "bind": {"input": "a", "output": "b"}})",
     "plus takes 2 operands of one type of number and gives that type, but is used as int64_t(int64_t)"},
    {"{},", R"({"helper": {"state": "not base64", "state_alignment": 1}},)",
     "state: expected 1 to 4096 bytes in base64"},
    {"{},", R"({"helper": {"state": "AA==", "state_alignment": 3}},)",
     "state_alignment: expected a power of 2"},
};

/// Only these need a compiler.
constexpr Fault kFaultsOfCode[] = {
    {R"(["T"])", R"(["U"])", "template[0]: nothing gives the size U a value"},
    {"factor: T", "factor: i32",
     "steps[0] calls it as void(const int64_t[4] x, const int32_t factor, int64_t[4] y)"},
    {R"(["n"])", R"(["n"], "shared_bytes": 300000)", "asks for 300000 bytes of dynamic shared memory"},
};

Error refusal(const Fault& fault, Device device, const std::string& function = "f", bool resident = false) {
    const ScratchFolder folder;
    folder.write("k.cu", kSource);
    std::string text(kSound);
    text.replace(text.find(fault.sound), fault.sound.size(), fault.faulty);
    const Script script = [&](std::int64_t) {
        return std::vector<ExpectedCall>{{function, values(numbers(4, 0)), values(numbers(4, 0))}};
    };
    return error_of([&] { check_script(folder.write("m.json", text), device, script, resident); });
}

}  // namespace

TEST_CASE("a manifest's faults are refused by their place") {
    const Device device = GENERATE(from_range(devices()));
    for (const std::span<const Fault> faults :
         {std::span<const Fault>(kFaults), std::span<const Fault>(kFaultsOfCode)}) {
        for (const Fault& fault : faults) {
            CAPTURE(fault.faulty);
            CHECK(mentions(refusal(fault, device).what(), fault.message));
        }
    }
    CHECK(mentions(refusal({}, device, "scale").what(),
                   "scale is cuda_kernel, and a program can look up only public"));
    CHECK(mentions(refusal({}, device, "4").what(), "has no function with the id 4"));
    CHECK(mentions(refusal({R"(["n"])", R"(["n"], "grid": [2])"}, device, "3", true).what(),
                   "cannot be resident, since it has more than one block"));
}

TEST_CASE("only plain data can cross") {
    const auto refusal = [](const Type& type) {
        GpuProgram program("");
        program.body.add(gpu::lookup_by_name("f", {type}, {}),
                         {program.body.load(gpu::module_constant("m.cu"))});
        program.body.finish();
        return survey(program.graph, program.on(Device::Cpu)).obstacles.at(0).message;
    };
    CHECK(mentions(refusal(types::array(2, types::qubit())), "it is a linear resource"));
    CHECK(mentions(refusal(types::tuple({types::float64(), gpu::context()})), "it is a linear resource"));
    for (const Type& type : {types::string(), types::option({types::float64()}), types::integer(2),
                             types::array(0, types::boolean())})
        CHECK(mentions(refusal(type), "cannot pass to or from a GPU function"));
    CHECK(mentions(refusal(types::array(1ULL << 62, types::array(1ULL << 62, types::boolean()))),
                   "at most 65536 scalars"));
    Type doubled = types::boolean();
    for (int level = 0; level < 17; ++level) doubled = types::tuple({doubled, doubled});
    CHECK(mentions(refusal(doubled), "GPU call"));
}

}  // namespace hugrun::test
