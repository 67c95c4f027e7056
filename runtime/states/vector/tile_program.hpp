#pragma once

#include <variant>

#include "runtime/states/vector/kernels.hpp"
#include "runtime/states/vector/plan.hpp"

namespace hugrun::quantum {

/// A pass, compiled to calls of the CPU's kernels. Each call is one *sweep* over the tile.
template <class Real>
class TileProgram {
  public:
    /// The bits that pick a SIMD lane must be local.
    TileProgram(const Pass& pass, const TileKernels<Real>& kernels);

    /// Returns how many numbers of scratch memory `run` needs.
    std::size_t tile_size() const { return runs_.size() * run_length_; }
    /// Runs the pass on the tile whose first amplitude has this index.
    void run(Real* state, std::uint64_t first, Real* scratch) const;

  private:
    using Table = TileKernels<Real>;
    using Complex = std::complex<double>;

    struct Sweep {
        std::variant<typename Table::Layer, typename Table::WithinVectors, typename Table::AcrossVectors,
                     typename Table::Flip>
            work;
        /// Tiles that lack any of these bits are left alone.
        std::uint64_t controls = 0;
        /// For each butterfly, the twiddles that are the same throughout a tile.
        std::vector<std::vector<Phase>> by_tile = {};
    };

    std::size_t offset(std::uint64_t bits) const { return 2 * kernels_.lanes * compress(bits, vector_bits_); }
    std::vector<Step> take_sweep(std::vector<Step>& steps) const;
    Sweep layer(std::vector<Step> steps) const;
    Sweep controlled(const Step& step) const;

    const Table& kernels_;
    std::uint64_t local_;
    std::uint64_t vector_bits_;
    std::vector<std::uint64_t> runs_;
    std::size_t run_length_;
    std::vector<Sweep> sweeps_;
    double scale_ = 1;
};

}  // namespace hugrun::quantum
