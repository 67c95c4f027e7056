// Highway includes this file again for each instruction set.

#include "runtime/quantum/kernels.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/quantum/kernels.cpp"  // NOLINT(bugprone-suspicious-include)
#include <hwy/foreach_target.h>
// This one must come after.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hugrun::quantum::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Calls `body(d, real, imaginary, visit)` for each vector of amplitudes in the share.
template <std::size_t kMostLanes, class Body>
HWY_INLINE void for_each_vector(const Sweep& sweep, const Body& body) {
    const hn::CappedTag<double, kMostLanes> d;
    const std::uint64_t lanes = hn::Lanes(d);
    const auto [real, imaginary, fixed, base, begin, end] = sweep;
    std::uint64_t index = begin;
    for (std::uint64_t bits = fixed; bits != 0 && index != 0; bits &= bits - 1) {
        const std::uint64_t below = (bits & -bits) - 1;
        index = (index & below) | (index & ~below) << 1;
    }
    for (std::uint64_t visit = begin; visit < end; visit += lanes) {
        body(d, real + (index | base), imaginary + (index | base), visit);
        index = ((index | fixed) + lanes) & ~fixed;
    }
}

/// Vectors are as wide as the runs between fixed bits allow.
template <class Body>
HWY_INLINE void for_each(const Sweep& sweep, const Body& body) {
    const int run = std::countr_zero(sweep.fixed | sweep.begin | sweep.end);
    if (run == 0) return for_each_vector<1>(sweep, body);
    if (run == 1) return for_each_vector<2>(sweep, body);
    if (run == 2) return for_each_vector<4>(sweep, body);
    for_each_vector<8>(sweep, body);
}

// No kernel fuses a multiplication with an addition, so gates give the same bits on every processor.
template <class D, class V>
HWY_INLINE V real_of_product(D d, std::complex<double> factor, V real, V imaginary) {
    return hn::Sub(hn::Mul(hn::Set(d, factor.real()), real), hn::Mul(hn::Set(d, factor.imag()), imaginary));
}

template <class D, class V>
HWY_INLINE V imaginary_of_product(D d, std::complex<double> factor, V real, V imaginary) {
    return hn::Add(hn::Mul(hn::Set(d, factor.real()), imaginary), hn::Mul(hn::Set(d, factor.imag()), real));
}

void transform(const Sweep& sweep, std::uint64_t stride, const Matrix& matrix) {
    for_each(sweep, [stride, m = matrix](auto d, double* re, double* im, std::uint64_t) HWY_ATTR {
        const auto re0 = hn::LoadU(d, re);
        const auto im0 = hn::LoadU(d, im);
        const auto re1 = hn::LoadU(d, re + stride);
        const auto im1 = hn::LoadU(d, im + stride);
        const auto row = [&](std::complex<double> a, std::complex<double> b, std::uint64_t at) HWY_ATTR {
            hn::StoreU(hn::Add(real_of_product(d, a, re0, im0), real_of_product(d, b, re1, im1)), d, re + at);
            hn::StoreU(hn::Add(imaginary_of_product(d, a, re0, im0), imaginary_of_product(d, b, re1, im1)), d,
                       im + at);
        };
        row(m.m00, m.m01, 0);
        row(m.m10, m.m11, stride);
    });
}

void exchange(const Sweep& sweep, std::uint64_t stride) {
    for_each(sweep, [stride](auto d, double* re, double* im, std::uint64_t) HWY_ATTR {
        for (double* part : {re, im}) {
            const auto low = hn::LoadU(d, part);
            hn::StoreU(hn::LoadU(d, part + stride), d, part);
            hn::StoreU(low, d, part + stride);
        }
    });
}

void scale(const Sweep& sweep, std::complex<double> factor) {
    for_each(sweep, [factor](auto d, double* re, double* im, std::uint64_t) HWY_ATTR {
        const auto real = hn::LoadU(d, re);
        const auto imaginary = hn::LoadU(d, im);
        hn::StoreU(real_of_product(d, factor, real, imaginary), d, re);
        hn::StoreU(imaginary_of_product(d, factor, real, imaginary), d, im);
    });
}

double weight(const Sweep& sweep) {
    // Visit i goes to sum i % 8 whatever the vector width, so the rounding is the same everywhere.
    double sums[8] = {};
    for_each(sweep, [&sums](auto d, double* re, double* im, std::uint64_t visit) HWY_ATTR {
        const auto real = hn::LoadU(d, re);
        const auto imaginary = hn::LoadU(d, im);
        const auto squares = hn::Add(hn::Mul(real, real), hn::Mul(imaginary, imaginary));
        hn::StoreU(hn::Add(hn::LoadU(d, sums + visit % 8), squares), d, sums + visit % 8);
    });
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
}

void pack(const Sweep& sweep, double factor) {
    for_each(sweep, [sweep, factor](auto d, double* re, double* im, std::uint64_t visit) HWY_ATTR {
        hn::StoreU(hn::Mul(hn::LoadU(d, re), hn::Set(d, factor)), d, sweep.real + visit);
        hn::StoreU(hn::Mul(hn::LoadU(d, im), hn::Set(d, factor)), d, sweep.imaginary + visit);
    });
}

Kernels kernels(std::string_view name) { return {name, transform, exchange, scale, weight, pack}; }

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
