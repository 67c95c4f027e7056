#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "runtime/gates/matrix.hpp"

namespace hugrun::quantum {

/// The loops over a tile, for one instruction set and one precision.
///
/// Here a vector is a SIMD register, and a lane is one of its elements. The lowest bits of an index pick the
/// lane. A tile is a vector of real parts, then one of imaginary parts, and so on. Masks and offsets count
/// its numbers.
template <class Real>
struct TileKernels {
    static constexpr std::size_t kMostLanes = 16;
    static constexpr std::size_t kMostAcross = 3;
    static constexpr std::size_t kMostWithin = 4;

    /// A complex number for each lane.
    struct alignas(64) Coefficient {
        Real real[kMostLanes];
        Real imaginary[kMostLanes];
    };

    /// Where a tile lies in the state: runs of complex numbers that start at these offsets.
    struct Place {
        Real* first;
        std::span<const std::uint64_t> runs;
        std::size_t run_length;
    };

    struct Butterfly {
        Real slope;
        /// These two matter only for a target that picks lanes.
        unsigned target;
        bool exchanges;
        /// A factor of its twiddle for each value of the layer's outer bits, in order.
        std::vector<std::complex<Real>> table;
    };

    /// Butterflies whose twiddles can all come first, as one product. The rotations that are left are real,
    /// and so need only half of the numbers in registers at a time.
    struct Layer {
        /// A *corner* is a value of the targets that pick vectors. For each, these hold the twiddles that
        /// depend on it and on the lane, where its vector is, and where that goes.
        Coefficient twiddles[1 << kMostAcross];
        std::size_t from[1 << kMostAcross];
        std::size_t to[1 << kMostAcross];
        /// The first `across` of these have targets that pick vectors.
        std::vector<Butterfly> butterflies;
        std::size_t across;
        /// The other bits that pick vectors: those that twiddles depend on, and the rest.
        std::size_t outer;
        std::size_t inner;
    };

    /// Each amplitude becomes `own` times itself, plus `other` times the one in the lane that differs by
    /// `target`.
    struct WithinVectors {
        Coefficient own;
        Coefficient other;
        unsigned target;
        std::size_t controls;
        std::size_t inner;
    };

    struct AcrossVectors {
        Coefficient matrix[2][2];
        std::size_t target;
        std::size_t controls;
        std::size_t inner;
    };

    /// A controlled X, which only moves amplitudes. One of the two targets is 0.
    struct Flip {
        unsigned lane_target;
        unsigned lane_controls;
        std::size_t target;
        std::size_t controls;
        std::size_t inner;
    };

    unsigned lanes;
    void (*fetch)(const Place& place, Real* tile);
    void (*put_back)(const Place& place, const Real* tile, Real scale);
    /// `factors` has, for each butterfly, the twiddle that is the same throughout the tile.
    void (*layer)(const Layer& work, const std::complex<Real>* factors, Real* tile);
    void (*within_vectors)(const WithinVectors& work, Real* tile);
    void (*across_vectors)(const AcrossVectors& work, Real* tile);
    void (*flip)(const Flip& work, Real* tile);
};

struct Kernels {
    std::string_view name;
    TileKernels<double> for_double;
    TileKernels<float> for_float;
};

/// Returns the kernels that this CPU can run, the fastest first.
std::span<const Kernels> available_kernels();

}  // namespace hugrun::quantum
