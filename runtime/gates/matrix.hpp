#pragma once

#include <complex>
#include <cstdint>

namespace hugrun::quantum {

/// A 2x2 matrix, by rows.
struct Matrix {
    std::complex<double> m00, m01, m10, m11;

    bool is_diagonal() const { return m01 == 0.0 && m10 == 0.0; }
    bool is_antidiagonal() const { return m00 == 0.0 && m11 == 0.0; }
    bool is_x() const { return is_antidiagonal() && m01 == 1.0 && m10 == 1.0; }
};

/// Returns the product, without the checks for infinities that the operator makes.
template <class Real>
constexpr std::complex<Real> times(std::complex<Real> a, std::complex<Real> b) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Returns the bits of `value` that `mask` picks, moved together.
constexpr std::uint64_t compress(std::uint64_t value, std::uint64_t mask) {
    std::uint64_t packed = 0;
    for (std::uint64_t place = 1; (value & mask) != 0; mask &= mask - 1, place *= 2)
        packed |= (value & mask & -mask) != 0 ? place : 0;
    return packed;
}

/// Returns the low bits of `value`, moved to the places that `mask` has.
constexpr std::uint64_t deposit(std::uint64_t value, std::uint64_t mask) {
    std::uint64_t spread = 0;
    for (; value != 0; value /= 2, mask &= mask - 1) spread |= value % 2 != 0 ? mask & -mask : 0;
    return spread;
}

/// Returns the next larger number whose bits are among those of `mask`, and 0 after the last.
constexpr std::uint64_t next_within(std::uint64_t value, std::uint64_t mask) { return (value - mask) & mask; }

}  // namespace hugrun::quantum
