#pragma once

#include <map>
#include <memory>

#include "hugrun/runtime/simulation.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/states/vector/cuda/layout.cuh"

namespace hugrun::quantum {

/// Compiles the state vector's kernels for `sm_ARCHITECTURE`. The log has the registers that each takes.
cuda::Compilation compile_state_kernels(Precision precision, int architecture);

/// What the states with the same settings share on the GPU: kernels, a stream that orders all their work, and
/// memory.
class Gpu {
  public:
    using Segment = std::unique_ptr<cuda::DeviceMemory>;

    /// The bytes that are left for modules, and for the driver, which rounds allocations up.
    static constexpr std::size_t kReserve = std::size_t{32} << 20;
    /// The size of `scratch`.
    static constexpr std::size_t kScratchBytes = std::size_t{1} << 19;

    /// Throws `Error` if the card, the driver or NVRTC cannot serve.
    explicit Gpu(Precision precision, unsigned card = 0);

    /// Returns the bytes that segments may take together, as of the start.
    std::size_t capacity() const { return capacity_; }
    /// Returns the bytes that further segments may take now. Other threads and processes take memory too.
    std::size_t available() const;
    /// Throws `std::bad_alloc` if the device is full.
    Segment take(std::size_t bytes);
    /// Keeps the segment for `take`, because to free it would wait for every kernel on the device, a module's
    /// too.
    void give_back(Segment segment, std::size_t bytes);
    /// Returns the address of memory for a pass's arrays, or for sums.
    cuda::Address scratch() const { return scratch_.address(); }

    cuda::Stream& stream() { return stream_; }
    void launch(device::RunPass work, std::size_t tiles);
    void launch(device::Weigh work, unsigned blocks);
    void launch(device::Marginalise work, unsigned blocks);
    void launch(device::Gather work, unsigned blocks);

  private:
    cuda::Device device_;
    cuda::Cubin code_;
    cuda::Kernel run_pass_;
    cuda::Kernel weigh_;
    cuda::Kernel marginalise_;
    cuda::Kernel gather_;
    unsigned tile_bytes_;
    cuda::DeviceMemory scratch_;
    std::size_t capacity_;
    std::multimap<std::size_t, Segment> spare_;
    // This is destroyed first, and so finishes its work while the other members still exist.
    cuda::Stream stream_;
};

}  // namespace hugrun::quantum
