#pragma once

#include <array>

#include "runtime/quantum/kernels.hpp"
#include "runtime/quantum/plan.hpp"

namespace hugrun::quantum {

/// A pass as calls of the processor's kernels.
template <class Real>
class TileProgram {
  public:
    /// The pass must have at least two local bits besides those of the lanes, which are its lowest.
    TileProgram(const Pass& pass, const TileKernels<Real>& kernels);

    /// How many numbers `run` needs room for.
    std::size_t tile_size() const { return 2 * runs_.size() * run_length_; }
    /// On the tile whose first amplitude has this index.
    void run(Real* real, Real* imaginary, std::uint64_t first, Real* room) const;

  private:
    using Table = TileKernels<Real>;
    using Complex = std::complex<double>;

    /// A butterfly's twiddles, by where their bits are.
    struct Twiddles {
        std::vector<Phase> by_tile;
        std::array<Complex, Table::kMostLanes> by_lane;
        Complex by_partner = 1;
        std::vector<std::complex<Real>> by_vector;

        Complex of_tile(std::uint64_t first) const;
    };

    /// A step, or two butterflies on bits that pick vectors.
    struct Sweep {
        std::array<const Step*, 2> steps;
        std::array<std::uint64_t, 2> targets;
        /// The bits that pick vectors and that twiddles depend on.
        std::uint64_t outer;
        std::array<Twiddles, 2> twiddles;
    };

    bool is_pairable(const Step& step) const {
        return step.controls == 0 && (step.target & vector_bits_) != 0;
    }
    std::size_t offset(std::uint64_t bits) const { return 2 * kernels_.lanes * compress(bits, vector_bits_); }
    void add_sweep(const Step& first, const Step& second);
    Twiddles sort_twiddles(const Step& step, std::uint64_t partner, std::uint64_t outer) const;
    void run_pair(const Sweep& sweep, std::uint64_t first, Real* tile) const;
    void run_within_vectors(const Sweep& sweep, std::uint64_t first, Real* tile) const;
    void run_across_vectors(const Step& step, Real* tile) const;

    const Table& kernels_;
    std::uint64_t local_;
    std::uint64_t vector_bits_;
    std::vector<std::uint64_t> runs_;
    std::size_t run_length_;
    std::vector<Sweep> sweeps_;
    double scale_ = 1;
};

}  // namespace hugrun::quantum
