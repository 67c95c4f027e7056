#pragma once

#include "runtime/states/vector/cuda/layout.cuh"
#include "runtime/states/vector/plan.hpp"

namespace hugrun::quantum {

/// A pass, compiled to the arrays that the GPU's kernel reads.
template <class Real>
struct BlockProgram {
    /// A tile has runs of 256 bytes, which the device's memory reads and writes whole.
    static constexpr TileShape kShape = {device::kTileBits, sizeof(Real) == 8 ? 4 : 5};

    /// The pass must have been planned for `kShape`.
    explicit BlockProgram(const Pass& pass);

    std::vector<device::Stage> stages;
    std::vector<device::Op<Real>> ops;
    std::vector<device::Twiddle<Real>> twiddles;
    double scale = 1;

  private:
    void add_stage(const Pass& stage_steps, std::uint64_t local);
    void add_op(const Step& step, std::uint64_t registers);
};

}  // namespace hugrun::quantum
