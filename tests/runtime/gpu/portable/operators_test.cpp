// Reduce, scan and transform, against the standard library's.

#include <algorithm>
#include <numeric>

#include "extension/base64.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/gpu/manifest/operators.hpp"
#include "tests/runtime/gpu/script.hpp"

namespace hugrun::test {
namespace {

using Int = std::int64_t;
using Ints = std::vector<Int>;
using Calls = std::vector<ExpectedCall>;

/// A public function of one built-in step.
std::string function(const std::string& name, const std::string& algorithm, const std::string& operation,
                     const std::string& type = "T") {
    const bool is_unary = algorithm == "transform";
    const std::string second = algorithm == "binary_transform" ? "right" : "initial";
    return '"' + name + R"(": {"kind": "public", "inputs": ["x: )" + type + "[n]\"" +
           (is_unary ? "" : R"(, "y")") + R"(], "outputs": ["z"], "steps": [{"call": "hugrun.)" + algorithm +
           R"(", "operator": ")" + operation + R"(", "bind": {")" + (second == "right" ? "left" : "input") +
           R"(": "x", )" + (is_unary ? "" : '"' + second + R"(": "y", )") + R"("output": "z"}}]})";
}

Constant well_known(std::string_view name, Int a, Int b) {
    const std::map<std::string_view, Constant> results = {{"plus", value(a + b)},
                                                          {"minus", value(a - b)},
                                                          {"multiplies", value(a * b)},
                                                          {"minimum", value(std::min(a, b))},
                                                          {"maximum", value(std::max(a, b))},
                                                          {"bit_and", value(a & b)},
                                                          {"bit_or", value(a | b)},
                                                          {"bit_xor", value(a ^ b)},
                                                          {"logical_and", value(a != 0 && b != 0)},
                                                          {"logical_or", value(a != 0 || b != 0)},
                                                          {"equal_to", value(a == b)},
                                                          {"not_equal_to", value(a != b)},
                                                          {"less", value(a < b)},
                                                          {"less_equal", value(a <= b)},
                                                          {"greater", value(a > b)},
                                                          {"greater_equal", value(a >= b)},
                                                          {"identity", value(a)},
                                                          {"negate", value(-a)},
                                                          {"bit_not", value(~a)},
                                                          {"logical_not", value(a == 0)}};
    return results.at(name);
}

void add_well_known_calls(Int seed, Calls& calls) {
    const Ints a = {0, 0, 5 + seed, -3, 6, 2};
    const Ints b = {0, 4, 0, -3, -7 - seed, 9};
    for (const gpu::WellKnownOperator& row : gpu::kWellKnownOperators) {
        calls.push_back({"use_" + std::string(row.name), row.arity == 1 ? values(a) : values(a, b),
                         values(table(6, [&](Int i) { return well_known(row.name, a[i], b[i]); }))});
    }
    // Within a warp, within a tile, and over several tiles.
    for (const Int length : {1, 33, 600}) {
        const Ints items = numbers(length, seed);
        Ints inclusive(length);
        Ints exclusive(length);
        std::inclusive_scan(items.begin(), items.end(), inclusive.begin(), std::plus(), Int{7});
        std::exclusive_scan(items.begin(), items.end(), exclusive.begin(), Int{7});
        calls.push_back({"sum", values(items, Int{7}), values(inclusive.back())});
        if (length == 33) continue;
        calls.push_back({"sums", values(items, Int{7}), values(inclusive)});
        calls.push_back({"sums_before", values(items, Int{7}), values(exclusive)});
    }
    const std::vector<double> levels = reals(70, seed);
    calls.push_back({"sum", values(levels, 0.5), values(std::accumulate(levels.begin(), levels.end(), 0.5))});
    calls.push_back({"unsigned_most", values(Ints{3, -2 - seed, 9}, Int{0}), values(-2 - seed)});
}

/// Composing maps x -> a x + b does not commute.
void add_custom_calls(Int seed, Calls& calls) {
    const Ints shifts = numbers(300, seed);
    Constants maps;
    Constants composed;
    Int a = 1;
    Int b = 5;
    for (const Int shift : shifts) {
        const Int scale = shift % 3 == 0 ? -1 : 1;
        maps.push_back(Constant::tuple(values(scale, shift)));
        a *= scale;
        b = scale * b + shift;
        composed.push_back(Constant::tuple(values(a, b)));
    }
    const Constant first = Constant::tuple(values(Int{1}, Int{5}));
    calls.push_back({"whole_map", values(maps, first), {composed.back()}});
    calls.push_back({"maps", values(maps, first), values(composed)});
}

constexpr std::string_view kTyped = R"(
    struct Map { int64_t scale, shift; };
    __device__ Map compose(const Map& first, Map then) { return {then.scale * first.scale, then.scale * first.shift + then.shift}; }
)";

constexpr std::string_view kUntyped = R"(
    extern "C" __device__ long long twice(long long);
    extern "C" __device__ void widest(void* a, void* b, void* result) {
        const long long x = *static_cast<long long*>(a), y = *static_cast<long long*>(b);
        *static_cast<long long*>(result) = x * x > y * y || (x * x == y * y && x > y) ? x : y;
    }
    struct alignas(16) Line { double slope; long long offset; };
    extern "C" __device__ void on_line(void* state, void* x, void* result) {
        const Line& line = *static_cast<Line*>(state);
        const bool is_aligned = reinterpret_cast<unsigned long long>(state) % 16 == 0;
        *static_cast<double*>(result) = is_aligned ? line.slope * twice(*static_cast<long long*>(x)) + line.offset : -1;
    }
)";

constexpr std::string_view kTwiceInPtx = R"(
    .version 8.0
    .target sm_75
    .address_size 64
    .visible .func (.param .b64 result) twice(.param .b64 x) {
        .reg .b64 %rd<2>;
        ld.param.b64 %rd0, [x];
        add.s64 %rd1, %rd0, %rd0;
        st.param.b64 [result], %rd1;
        ret;
    }
)";

/// The two operators of `kUntyped`, from the first of these units.
std::string untyped_manifest(const std::string& unit, const std::string& extra_unit) {
    struct {
        double slope = 0.25;
        Int offset = -3;
    } const line;
    return R"({"units": [")" + unit + R"(", ")" + extra_unit + R"("], "operators": {"widest": {"unit": ")" +
           unit + R"("}, "on_line": {"unit": ")" + unit + R"(", "state_alignment": 16, "state": ")" +
           encode_base64({reinterpret_cast<const char*>(&line), sizeof line}) + R"("}}, "functions": {)" +
           function("find_widest", "reduce", "widest") + ", " + function("heights", "transform", "on_line") +
           "}}";
}

Calls untyped_calls(Int seed) {
    Ints items = numbers(300, seed);
    items[290 - seed] = -20 - seed;
    return {{"find_widest", values(items, Int{0}), values(-20 - seed)},
            {"heights", values(items),
             values(table(300, [&](Int i) { return 0.5 * static_cast<double>(items[i]) - 3; }))}};
}

constexpr std::string_view kTwice = R"(extern "C" __device__ long long twice(long long x) { return 2 * x; })";

}  // namespace

TEST_CASE("well-known operators and device functions drive reduce, scan and transform") {
    const ScratchFolder folder;
    folder.write("typed.cu", kTyped);
    std::string functions = R"("compose": {"kind": "cuda_internal"})";
    for (const gpu::WellKnownOperator& row : gpu::kWellKnownOperators) {
        const std::string name(row.name);
        functions += ", " + function("use_" + name, row.arity == 1 ? "transform" : "binary_transform", name);
    }
    for (const std::string& more :
         {function("sum", "reduce", "plus"), function("sums", "inclusive_scan", "plus"),
          function("sums_before", "exclusive_scan", "plus"),
          function("unsigned_most", "reduce", "maximum", "u64"), function("whole_map", "reduce", "compose"),
          function("maps", "inclusive_scan", "compose")}) {
        functions += ", " + more;
    }
    const std::string manifest =
        folder.write("m.json", R"({"units": ["typed.cu"], "functions": {)" + functions + "}}");
    check_script(manifest, GENERATE(from_range(devices())), [](Int seed) {
        Calls calls;
        add_well_known_calls(seed, calls);
        add_custom_calls(seed, calls);
        return calls;
    });
}

TEST_CASE("operators of void pointers run from source, and on CUDA from LTO-IR and PTX") {
    const Device device = GENERATE(from_range(devices()));
    const ScratchFolder folder;
    folder.write("untyped.cu", kUntyped);
    folder.write("twice.cu", kTwice);
    folder.write("twice.ptx", kTwiceInPtx);
    const std::string from_source =
        folder.write("m.json.source.json", untyped_manifest("untyped.cu", "twice.cu"));
    const std::string precompiled = folder.write("m.json", untyped_manifest("untyped.ltoir", "twice.ptx"));
    if (device == Device::Cpu) {
        check_script(from_source, device, untyped_calls);
        folder.write("untyped.ltoir", "");
        const Error refusal = error_of([&] { check_script(precompiled, device, untyped_calls); });
        CHECK(mentions(refusal.what(), "the host back end cannot run the PTX or LTO-IR of "));
        CHECK(mentions(refusal.what(), "untyped.ltoir"));
        return;
    }
    const std::vector<std::string> options = {"--gpu-architecture=sm_75", "-dlto", "-rdc=true"};
    folder.write("untyped.ltoir",
                 cuda::compile(std::string(kUntyped), "untyped.cu", {}, options).code.value());
    check_script(precompiled, device, untyped_calls);
}

}  // namespace hugrun::test
