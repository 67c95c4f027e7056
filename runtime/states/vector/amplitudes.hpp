#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "hugrun/runtime/simulation.hpp"
#include "runtime/base/stopped.hpp"
#include "runtime/states/vector/buffer.hpp"
#include "runtime/states/vector/fusion.hpp"

namespace hugrun::quantum {

struct Kernels;
class Placement;

/// What works on state vectors. One thread uses it at a time.
struct Engine {
    Precision precision = Precision::Double;
    Device device = Device::Cpu;
    /// Null for the fastest that the processor has.
    const Kernels* kernels = nullptr;
    /// The processor's results never depend on this.
    unsigned threads = 1;
    /// Once this is set, long work throws `Stopped`.
    const std::atomic<bool>* stop = nullptr;
    /// A tile has so many bytes, which should fill half of a core's own cache.
    std::size_t tile_bytes = std::size_t{1} << 18;
    /// Made by `Placement::of`.
    mutable std::shared_ptr<Placement> placement = nullptr;

    std::size_t bytes_per_amplitude() const { return precision == Precision::Single ? 8 : 16; }
    bool is_stopped() const { return stop != nullptr && stop->load(std::memory_order_relaxed); }
};

/// The indices whose bits in `fixed` are those of `base`.
struct Subspace {
    std::uint64_t fixed = 0;
    std::uint64_t base = 0;
};

/// A power of two of complex numbers, on the host or on a GPU. Their engine must outlive them. Where memory
/// is short, methods throw `std::bad_alloc`.
class Amplitudes {
  public:
    Amplitudes(const Amplitudes&) = delete;
    Amplitudes& operator=(const Amplitudes&) = delete;
    virtual ~Amplitudes() = default;

    std::size_t size() const { return size_; }
    bool is_on_gpu() const { return is_on_gpu_; }

    /// Adds a highest bit, which is 0.
    virtual void add_bit() = 0;
    /// The steps may read higher bits than the indices have, which count as 0.
    virtual void run(std::vector<Step> steps) = 0;
    /// The sums of the squared magnitudes in a subspace, for each value of one more bit.
    virtual std::array<double, 2> weights(Subspace subspace, std::uint64_t bit) const = 0;
    /// Keeps only a subspace, times a factor.
    virtual void pack(Subspace subspace, double factor) = 0;
    /// The same, as a copy in the same place.
    virtual std::shared_ptr<Amplitudes> packed(Subspace subspace, double factor) const = 0;

  protected:
    Amplitudes(const Engine& engine, bool is_on_gpu) : engine_(engine), is_on_gpu_(is_on_gpu) {}

    const Engine& engine_;
    std::size_t size_ = 0;

  private:
    bool is_on_gpu_;
};

}  // namespace hugrun::quantum
