// Highway includes this file again for each instruction set.

#include "runtime/quantum/kernels.hpp"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/quantum/kernels.cpp"  // NOLINT(bugprone-suspicious-include)
#include <hwy/foreach_target.h>
// This one must come after.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hugrun::quantum::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
struct Loops {
    using Table = TileKernels<Real>;
    using Tag = hn::CappedTag<Real, Table::kMostLanes>;
    using Vector = hn::Vec<Tag>;
    static constexpr std::size_t kLanes = hn::MaxLanes(Tag());

    struct Complex {
        Vector real;
        Vector imaginary;
    };

    static HWY_INLINE Complex load(const Real* at) {
        return {hn::Load(Tag(), at), hn::Load(Tag(), at + kLanes)};
    }
    static HWY_INLINE Complex load(const typename Table::Coefficient& from) {
        return {hn::Load(Tag(), from.real), hn::Load(Tag(), from.imaginary)};
    }
    static HWY_INLINE Complex spread(std::complex<Real> z) {
        return {hn::Set(Tag(), z.real()), hn::Set(Tag(), z.imag())};
    }
    static HWY_INLINE void store(const Complex& z, Real* at) {
        hn::Store(z.real, Tag(), at);
        hn::Store(z.imaginary, Tag(), at + kLanes);
    }

    static HWY_INLINE Complex product(const Complex& a, const Complex& b) {
        return {hn::NegMulAdd(a.imaginary, b.imaginary, hn::Mul(a.real, b.real)),
                hn::MulAdd(a.imaginary, b.real, hn::Mul(a.real, b.imaginary))};
    }
    /// a b + c.
    static HWY_INLINE Complex product(const Complex& a, const Complex& b, const Complex& c) {
        return {hn::NegMulAdd(a.imaginary, b.imaginary, hn::MulAdd(a.real, b.real, c.real)),
                hn::MulAdd(a.imaginary, b.real, hn::MulAdd(a.real, b.imaginary, c.imaginary))};
    }

    static HWY_INLINE void butterfly(Complex& a, Complex& b, const Complex& twiddle, Vector slope) {
        const Complex turned = product(twiddle, b);
        b = {hn::MulAdd(slope, a.real, turned.real), hn::MulAdd(slope, a.imaginary, turned.imaginary)};
        a = {hn::NegMulAdd(slope, turned.real, a.real), hn::NegMulAdd(slope, turned.imaginary, a.imaginary)};
    }

    /// The runs are too short for the processor to see the next one coming.
    static HWY_INLINE void prefetch(const typename Table::Place& place, std::size_t run) {
        constexpr std::size_t kLine = 64 / sizeof(Real);
        const std::size_t ahead = run + std::max<std::size_t>(1, 16 * kLine / place.run_length);
        if (ahead >= place.runs.size()) return;
        for (std::size_t i = 0; i < std::min(place.run_length, 16 * kLine); i += kLine) {
            __builtin_prefetch(place.real + place.runs[ahead] + i);
            __builtin_prefetch(place.imaginary + place.runs[ahead] + i);
        }
    }

    static void fetch(const typename Table::Place& from, Real* tile) {
        const typename Table::Place place = from;
        for (std::size_t run = 0; run < place.runs.size(); ++run) {
            prefetch(place, run);
            for (std::size_t i = place.runs[run], end = i + place.run_length; i < end;
                 i += kLanes, tile += 2 * kLanes)
                store({hn::Load(Tag(), place.real + i), hn::Load(Tag(), place.imaginary + i)}, tile);
        }
    }

    static void put_back(const typename Table::Place& to, const Real* tile, Real scale) {
        const typename Table::Place place = to;
        const Vector factor = hn::Set(Tag(), scale);
        for (std::size_t run = 0; run < place.runs.size(); ++run) {
            prefetch(place, run);
            for (std::size_t i = place.runs[run], end = i + place.run_length; i < end;
                 i += kLanes, tile += 2 * kLanes) {
                const Complex z = load(tile);
                hn::Store(hn::Mul(z.real, factor), Tag(), place.real + i);
                hn::Store(hn::Mul(z.imaginary, factor), Tag(), place.imaginary + i);
            }
        }
    }

    static void butterflies(const typename Table::Butterflies& work, Real* tile) {
        const std::size_t first = work.targets[0];
        const std::size_t second = work.targets[1];
        const std::size_t exchanged = work.exchanged;
        const std::size_t inner = work.inner;
        const Vector slopes[] = {hn::Set(Tag(), work.slopes[0]), hn::Set(Tag(), work.slopes[1])};
        std::size_t outer = 0;
        for (std::size_t entry = 0; entry == 0 || outer != 0;
             ++entry, outer = next_within(outer, work.outer)) {
            const auto twiddle = [&](int which, int other) HWY_ATTR {
                return product(load(work.twiddles[which][other]), spread(work.tables[which][entry]));
            };
            const Complex twiddles[] = {twiddle(0, 0), twiddle(0, 1), twiddle(1, 0), twiddle(1, 1)};
            std::size_t offset = 0;
            do {
                Real* const at = tile + outer + offset;
                Complex z[] = {load(at), load(at + first), load(at + second), load(at + first + second)};
                butterfly(z[0], z[1], twiddles[0], slopes[0]);
                butterfly(z[2], z[3], twiddles[1], slopes[0]);
                butterfly(z[0], z[2], twiddles[2], slopes[1]);
                butterfly(z[1], z[3], twiddles[3], slopes[1]);
                store(z[0], at + exchanged);
                store(z[1], at + (exchanged ^ first));
                store(z[2], at + (exchanged ^ second));
                store(z[3], at + (exchanged ^ first ^ second));
                offset = next_within(offset, inner);
            } while (offset != 0);
        }
    }

    static void within_vectors(const typename Table::WithinVectors& work, Real* tile) {
        hwy::MakeSigned<Real> partners[kLanes];
        for (unsigned lane = 0; lane < kLanes; ++lane) partners[lane] = static_cast<int>(lane ^ work.target);
        const auto shuffle = hn::SetTableIndices(Tag(), partners);
        const std::size_t inner = work.inner;
        std::size_t outer = 0;
        for (std::size_t entry = 0; entry == 0 || outer != 0;
             ++entry, outer = next_within(outer, work.outer)) {
            const Complex own = product(spread(work.table[entry]), load(work.own[1]), load(work.own[0]));
            const Complex other =
                product(spread(work.table[entry]), load(work.other[1]), load(work.other[0]));
            Real* const start = tile + work.controls + outer;
            std::size_t offset = 0;
            do {
                const Complex z = load(start + offset);
                const Complex partner = {hn::TableLookupLanes(z.real, shuffle),
                                         hn::TableLookupLanes(z.imaginary, shuffle)};
                store(product(other, partner, product(own, z)), start + offset);
                offset = next_within(offset, inner);
            } while (offset != 0);
        }
    }

    static void across_vectors(const typename Table::AcrossVectors& work, Real* tile) {
        const Complex m[] = {load(work.matrix[0][0]), load(work.matrix[0][1]), load(work.matrix[1][0]),
                             load(work.matrix[1][1])};
        Real* const zeros = tile + work.controls;
        Real* const ones = zeros + work.target;
        const std::size_t inner = work.inner;
        std::size_t offset = 0;
        do {
            const Complex a = load(zeros + offset);
            const Complex b = load(ones + offset);
            store(product(m[1], b, product(m[0], a)), zeros + offset);
            store(product(m[3], b, product(m[2], a)), ones + offset);
            offset = next_within(offset, inner);
        } while (offset != 0);
    }

    static Table table() { return {kLanes, fetch, put_back, butterflies, within_vectors, across_vectors}; }
};

Kernels kernels(std::string_view name) { return {name, Loops<double>::table(), Loops<float>::table()}; }

}  // namespace hugrun::quantum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hugrun::quantum {

// Highway's own dispatch lives in its shared library, which spends 5 ms timing the clock as it loads: more
// than a whole small run. So only its headers are used, and the choice is made here.
std::span<const Kernels> available_kernels() {
    static const std::vector<Kernels> available = [] {
        std::vector<Kernels> found;
#if HWY_TARGETS & HWY_AVX2
        const bool avx2 =
            __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
#if HWY_TARGETS & HWY_AVX3
        if (avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512bw")) {
            found.push_back(N_AVX3::kernels("AVX-512"));
        }
#endif
        if (avx2) found.push_back(N_AVX2::kernels("AVX2"));
#endif
        found.push_back(HWY_STATIC_DISPATCH(kernels)("baseline"));
        return found;
    }();
    return available;
}

}  // namespace hugrun::quantum
#endif
