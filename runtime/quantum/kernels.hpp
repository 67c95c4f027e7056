#pragma once

#include <span>
#include <string_view>

#include "runtime/quantum/matrix.hpp"

namespace hugrun::quantum {

/// The loops over a tile, for one instruction set and one precision.
///
/// The lowest bits of an index pick the lane of a vector. A tile is a vector of real parts, then one of
/// imaginary parts, and so on. Masks and offsets count its numbers. A loop's `outer` bits change its
/// coefficients by the entries of a table, in order, and its `inner` bits do not.
template <class Real>
struct TileKernels {
    static constexpr std::size_t kMostLanes = 16;

    /// A complex number for each lane.
    struct alignas(64) Coefficient {
        Real real[kMostLanes];
        Real imaginary[kMostLanes];
    };

    /// Where a tile lies in the state: runs that start at these offsets.
    struct Place {
        Real* real;
        Real* imaginary;
        std::span<const std::uint64_t> runs;
        std::size_t run_length;
    };

    /// Two butterflies, one after the other, on bits that pick vectors.
    struct Butterflies {
        /// For each, by the other's bit.
        Coefficient twiddles[2][2];
        const std::complex<Real>* tables[2];
        Real slopes[2];
        std::size_t targets[2];
        std::size_t exchanged;
        std::size_t outer;
        std::size_t inner;
    };

    /// Each amplitude becomes (own[0] + t own[1]) times itself, plus (other[0] + t other[1]) times the one in
    /// the lane that differs by `target`, for the entry t of the table.
    struct WithinVectors {
        Coefficient own[2];
        Coefficient other[2];
        const std::complex<Real>* table;
        unsigned target;
        std::size_t controls;
        std::size_t outer;
        std::size_t inner;
    };

    struct AcrossVectors {
        Coefficient matrix[2][2];
        std::size_t target;
        std::size_t controls;
        std::size_t inner;
    };

    unsigned lanes;
    void (*fetch)(const Place& place, Real* tile);
    void (*put_back)(const Place& place, const Real* tile, Real scale);
    void (*butterflies)(const Butterflies& work, Real* tile);
    void (*within_vectors)(const WithinVectors& work, Real* tile);
    void (*across_vectors)(const AcrossVectors& work, Real* tile);
};

struct Kernels {
    std::string_view name;
    TileKernels<double> for_double;
    TileKernels<float> for_float;
};

/// Those that this processor can run, the fastest first.
std::span<const Kernels> available_kernels();

}  // namespace hugrun::quantum
