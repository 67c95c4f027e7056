// Arguments and kernels, against plain loops.

#include <algorithm>
#include <cmath>

#include "tests/runtime/gpu/script.hpp"

namespace hugrun::test {
namespace {

using Int = std::int64_t;
using Calls = std::vector<ExpectedCall>;
template <class T>
using Grid = std::vector<std::vector<T>>;

template <class Make>
auto grid(Int rows, Int columns, Make make) {
    return table(rows, [&](Int i) { return table(columns, [&](Int k) { return make(i, k); }); });
}

template <class T>
Grid<T> shaped(const std::vector<T>& items, Int columns) {
    return grid(std::ssize(items) / columns, columns, [&](Int i, Int k) { return items[i * columns + k]; });
}

template <class T>
Grid<T> product(const Grid<T>& a, const Grid<T>& b) {
    return grid(std::ssize(a), std::ssize(b[0]), [&](Int row, Int column) {
        T sum = 0;
        for (std::size_t i = 0; i < b.size(); ++i) sum += a[row][i] * b[i][column];
        return sum;
    });
}

Calls argument_calls(Int seed) {
    const Grid<double> matrix = shaped(reals(6, seed), 3);
    const std::vector<double> vector = reals(3, seed + 10);
    const Grid<double> applied = product(matrix, shaped(vector, 1));
    const Grid<Int> whole = shaped(numbers(6, seed), 3);
    const auto reading = [&](Int i) {
        return Constant::tuple({value(i % 2 == 0), value(vector[i]), Constant::integer(-i - seed, 3)});
    };
    const auto record = [&](Int tag, Int first, const std::vector<bool>& flags) {
        return Constant::tuple(
            {Constant::integer(tag, 4), value(Constants{reading(first), reading(1 - first)}), value(flags)});
    };
    // This is too long for a kernel's parameter.
    std::vector<Int> many = numbers(3000, seed);
    many[2999 - seed] = -50 - seed;
    many[seed] = 70 + seed;
    return {
        {"apply", values(matrix, vector, 100.0),
         values(std::vector{applied[0][0] + 100, applied[1][0] + 100})},
        {"transpose", values(whole), values(grid(3, 2, [&](Int i, Int k) { return whole[k][i]; }))},
        {"revise",
         {record(300 + seed, 0, {true, false, true})},
         {record(-300 - seed, 1, {false, true, false})}},
        {"extremes", values(many), values(-50 - seed, 70 + seed)},
        {"valid_level", values(table(3, reading), seed % 3), values(seed % 3 == 1 ? -100 : vector[seed % 3])},
    };
}

template <class T>
ExpectedCall chain(const std::string& name, const Grid<T>& a, const Grid<T>& b, const Grid<T>& c) {
    return {name, values(a, b, c), values(product(product(a, b), c))};
}

ExpectedCall warps(Int seed) {
    const std::vector<Int> items = numbers(64, seed);
    const auto seen = [&](Int i) -> std::vector<Int> {
        Int positive = 0;
        for (Int k = 0; k < 32; ++k) positive |= Int{items[i / 32 * 32 + k] > 0} << k;
        const auto half = items.begin() + i / 16 * 16;
        return {items[i / 8 * 8 + 3],
                items[i % 32 < 2 ? i : i - 2],
                items[i % 16 < 11 ? i + 5 : i],
                items[i ^ 9],
                positive,
                std::count(half, half + 16, -9) == 0,
                std::ranges::count_if(items, [](Int x) { return x > 0; }),
                1};
    };
    return {"warps", values(items), values(table(64, seen))};
}

void add_kernel_calls(Int seed, Calls& calls) {
    calls.push_back(
        chain("chain", shaped(numbers(30, seed), 6), shaped(numbers(54, 7), 9), shaped(numbers(18, 8), 2)));
    calls.push_back(chain("0", shaped(reals(2, seed), 2), shaped(reals(6, 7), 3), shaped(reals(15, 8), 5)));

    calls.push_back({"calls_so_far", {}, values(Int{10})});
    std::vector<Int> counts(19);
    for (const Int round : {1, 2}) {
        const std::vector<Int> items = numbers(200 * round, seed + round);
        for (const Int item : items) ++counts[item + 9];
        calls.push_back({"histogram", values(items), values(counts, 10 + round)});
    }
    calls.push_back({"calls_so_far", {}, values(Int{12})});
    calls.push_back({"places", values(seed),
                     values(table(144, [&](Int i) { return seed + 3000 + i / 12 * 100 + i % 12; }))});

    const std::vector<Int> items = numbers(60, seed);
    std::vector<Int> down = items;
    std::ranges::sort(down, std::greater());
    calls.push_back({"sort_down", values(items), values(down, std::vector(items.rbegin(), items.rend()))});
    calls.push_back(warps(seed));
}

void add_sparse_calls(Int seed, Calls& calls) {
    Grid<double> dense(7, std::vector<double>(7));
    for (const Int round : {1, 2}) {
        const std::vector<Int> raw = numbers(38, seed + round);
        const Grid<Int> ends = grid(19, 2, [&](Int i, Int k) { return (raw[2 * i + k] + 9) % 7; });
        const std::vector<double> weights = reals(19, seed + 5 * round);
        for (Int i = 0; i < 4 * 19; ++i)
            dense[ends[i / 4][i % 2]][ends[i / 4][i / 2 % 2]] +=
                i % 2 == i / 2 % 2 ? weights[i / 4] : -weights[i / 4];
        const std::vector<double> x = reals(7, seed);
        const Grid<double> y = product(dense, shaped(x, 1));
        calls.push_back(
            {"laplacian", values(ends, weights, x),
             values(table(7, [&](Int i) { return y[i][0]; }), table(7, [&](Int i) { return dense[i][i]; }))});
    }
}

void add_view_calls(Int seed, Calls& calls) {
    const Grid<double> field = shaped(reals(12, seed), 4);
    calls.push_back({"stencil", values(field), values(grid(3, 4, [&](Int i, Int k) {
                         return field[std::max<Int>(i - 1, 0)][std::min<Int>(k + 1, 3)] +
                                16 * field[(i + 1) % 3][(k + 2) % 4];
                     }))});

    const std::vector<double> x = reals(5, seed);
    const std::vector<double> dy = reals(5, seed + 9);
    // Twice, since a gradient that was not cleared would accumulate.
    calls.insert(calls.end(), 2,
                 {"differentiate", values(x, dy),
                  values(table(5, [&](Int i) { return x[i] * x[i]; }),
                         table(5, [&](Int i) { return 2 * x[i] * dy[i]; }))});
    calls.push_back(
        {"line", values(x, 1.5), values(table(5, [&](Int i) { return -6 * (1.5 * x[i] + 0.5); }))});

    // The point is a quarter of the way from row 0 to row 1, and halfway between columns 1 and 2.
    const Grid<double> levels = shaped(reals(8, seed), 4);
    const double sampled = 0.375 * (levels[0][1] + levels[0][2]) + 0.125 * (levels[1][1] + levels[1][2]);
    const Int level = std::llround(255 * std::clamp(levels[1][2], 0.0, 1.0));
    calls.push_back({"texture", values(levels, 0.375, 0.5),
                     values(sampled, levels[0][3] + 16 * levels[1][0], std::vector<Int>{level, 128})});
}

}  // namespace

TEST_CASE("vectors, matrices, structs and arrays cross in both directions") {
    check_script(project_file("tests/data/gpu/arguments.cu"), GENERATE(from_range(devices())),
                 argument_calls);
}

TEST_CASE("a manifest's kernels compute what plain loops do") {
    check_script(project_file("tests/data/gpu/kernels.json"), GENERATE(from_range(devices())), [](Int seed) {
        Calls calls;
        add_kernel_calls(seed, calls);
        add_view_calls(seed, calls);
        add_sparse_calls(seed, calls);
        return calls;
    });
}

TEST_CASE("a resident kernel serves device functions and kernels of one block") {
    const ScratchFolder folder;
    folder.write("m.cu", std::string(kCounter) + R"(
        __global__ void add_up(const int64_t* items, int64_t* totals, int64_t* rotated) {
            totals[threadIdx.x] += items[threadIdx.x];
            __syncthreads();
            rotated[threadIdx.x] = totals[(threadIdx.x + 1) % blockDim.x];
        })");
    const std::string manifest =
        folder.write("m.json", R"({"units": ["m.cu"], "state": ["totals: i64[40]"], "functions": {
        "bump": {"kind": "public"},
        "add_up": {"kind": "cuda_kernel", "inputs": ["items: i64[n]"], "outputs": ["totals: i64[n]", "rotated: i64[n]"], "block": ["n"]},
        "add": {"kind": "public", "inputs": ["x"], "outputs": ["y"],
                "steps": [{"call": "add_up", "bind": {"items": "x", "totals": "totals", "rotated": "y"}}]}}})");
    const Script script = [](Int seed) {
        const std::vector<Int> items = numbers(40, seed);
        Calls calls;
        for (const Int round : {1, 2, 3}) {
            calls.push_back(
                {"bump", values(seed - (Int{1} << 40)), values(100 + round * (seed - (Int{1} << 40)))});
            calls.push_back({"add", values(items),
                             values(table(40, [&](Int i) { return round * items[(i + 1) % 40]; }))});
        }
        return calls;
    };
    check_script(manifest, GENERATE(from_range(devices())), script, true);
}

}  // namespace hugrun::test
