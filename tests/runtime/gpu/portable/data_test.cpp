// A manifest's data reaches every kind of function, on each back end. The Python tests cover the formats.

#include "tests/runtime/gpu/script.hpp"

namespace hugrun::test {
namespace {

using Int = std::int64_t;

constexpr std::string_view kKernels = R"(
    struct Calls { int64_t count; };
    HUGRUN_STATE(Calls)

    __global__ void apply(hugrun::NdArray<const double, 2> matrix, const double* x, double* y) {
        for (int i = 0; i < matrix.shape[1]; ++i) y[threadIdx.x] += matrix(threadIdx.x, i) * x[i];
    }
    __device__ int64_t look_up(Calls& calls, int64_t i, const int64_t* table, const double* matrix) {
        return 1000 * ++calls.count + table[i] + int64_t(8 * matrix[1]);
    }
)";

constexpr std::string_view kCpuKernel =
    "void pick(const long* table, long i, long& item) { item = table[i]; }";

constexpr std::string_view kManifest = R"({
  "units": ["k.cu", "k.cpp"],
  "data": {
    "table": {"type": "i64[k]", "file": "table.bin"},
    "matrix": {"type": "f64[rows, 200]", "file": "parts/matrix.bin"}
  },
  "functions": {
    "look_up": {"kind": "public", "data": ["table", "matrix"]},
    "apply": {"kind": "cuda_kernel", "inputs": ["matrix: f64[r, c]", "x: f64[c]"], "outputs": ["y: f64[r]"], "block": ["r"]},
    "product": {"kind": "public", "inputs": ["x"], "outputs": ["y: f64[rows]"],
                "steps": [{"call": "apply", "bind": {"matrix": "matrix", "x": "x", "y": "y"}}]},
    "pick": {"kind": "cpu_kernel", "inputs": ["table: i64[n]", "i: i64"], "outputs": ["item: i64"]},
    "sum_from": {"kind": "public", "inputs": ["i"], "outputs": ["sum"], "temporaries": ["item"], "steps": [
      {"call": "pick", "bind": {"table": "table", "i": "i", "item": "item"}},
      {"call": "hugrun.reduce", "operator": "plus", "bind": {"input": "table", "initial": "item", "output": "sum"}}]}
  }
})";

template <class T>
std::string_view bytes_of(const std::vector<T>& items) {
    return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

}  // namespace

TEST_CASE("data reaches kernels, device functions and CPU kernels, launched or resident") {
    const Device device = GENERATE(from_range(devices()));
    const bool resident = GENERATE(false, true);
    const std::vector<Int> items = numbers(7, 11);
    const std::vector<double> matrix = reals(3 * 200, 12);
    const ScratchFolder folder;
    folder.write("k.cu", kKernels);
    folder.write("k.cpp", kCpuKernel);
    folder.write("table.bin", bytes_of(items));
    folder.write("parts/matrix.bin", bytes_of(matrix));

    const Script script = [&](Int seed) {
        // These inputs are too long for a kernel's parameter, and those of the other calls are not.
        const std::vector<double> x = reals(200, seed);
        std::vector<double> y(3);
        for (std::size_t i = 0; i < matrix.size(); ++i) y[i / 200] += matrix[i] * x[i % 200];
        const Int extra = static_cast<Int>(8 * matrix[1]);
        std::vector<ExpectedCall> calls = {
            {"look_up", values(seed), values(1000 + items[seed] + extra)},
            {"product", values(x), values(y)},
            {"look_up", values(6 - seed), values(2000 + items[6 - seed] + extra)}};
        Int sum = items[seed];
        for (const Int item : items) sum += item;
        if (!resident) calls.push_back({"sum_from", values(seed), values(sum)});
        return calls;
    };
    check_script(folder.write("m.json", kManifest), device, script, resident);
}

}  // namespace hugrun::test
