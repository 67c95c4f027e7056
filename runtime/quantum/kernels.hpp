#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <string_view>

namespace hugrun::quantum {

/// A 2x2 matrix, by rows.
struct Matrix {
    std::complex<double> m00, m01, m10, m11;

    bool is_diagonal() const { return m01 == 0.0 && m10 == 0.0; }
    bool is_antidiagonal() const { return m00 == 0.0 && m11 == 0.0; }
};

/// One thread's share of a sweep over the amplitudes. Real and imaginary parts are apart, so no kernel
/// shuffles lanes. The sweep visits, in order, each index whose bits in `fixed` equal those of `base`; this
/// share is visits `begin` up to `end`, which are multiples of the vector width or span the whole sweep.
struct Sweep {
    double* real;
    double* imaginary;
    std::uint64_t fixed;
    std::uint64_t base;
    std::uint64_t begin;
    std::uint64_t end;
};

/// The loops over amplitudes, compiled for one instruction set.
struct Kernels {
    std::string_view name;
    /// Multiplies each pair of amplitudes at (index, index + stride).
    void (*transform)(const Sweep& sweep, std::uint64_t stride, const Matrix& matrix);
    /// Exchanges each such pair.
    void (*exchange)(const Sweep& sweep, std::uint64_t stride);
    void (*scale)(const Sweep& sweep, std::complex<double> factor);
    /// The sum of the squared magnitudes.
    double (*weight)(const Sweep& sweep);
    /// Moves the amplitude of visit i to index i, times `factor`.
    void (*pack)(const Sweep& sweep, double factor);
};

/// Those that this processor can run, the fastest first.
std::span<const Kernels> available_kernels();

}  // namespace hugrun::quantum
