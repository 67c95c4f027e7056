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
struct RememberedVector;

/// The settings that some state vectors have in common. One thread uses them at a time.
struct VectorSettings {
    Precision precision = Precision::Double;
    Device device = Device::Cpu;
    /// If this is null, the fastest kernels that the CPU can run are used.
    const Kernels* kernels = nullptr;
    /// How many threads work on one vector. No result depends on this.
    unsigned threads = 1;
    /// Once this is set, long work throws `Stopped`.
    const std::atomic<bool>* stop = nullptr;
    /// The bytes in a tile, which should fill half of a core's own cache.
    std::size_t tile_bytes = std::size_t{1} << 18;
    /// `Placement::of` makes this when it is first needed.
    mutable std::shared_ptr<Placement> placement = nullptr;
    /// A vector of up to this many bytes is remembered, in case the same gates are applied again.
    std::size_t most_remembered_bytes = 0;
    mutable std::shared_ptr<RememberedVector> remembered = nullptr;

    std::size_t bytes_per_amplitude() const { return precision == Precision::Single ? 8 : 16; }
    bool is_stopped() const { return stop != nullptr && stop->load(std::memory_order_relaxed); }
};

/// The indices whose bits in `fixed` are those of `base`.
struct Subspace {
    std::uint64_t fixed = 0;
    std::uint64_t base = 0;

    friend bool operator==(const Subspace&, const Subspace&) = default;
};

/// An array of complex numbers on the host or on a GPU, whose size is a power of two. The settings must
/// outlive it. Methods throw `std::bad_alloc` if memory is short.
class Amplitudes {
  public:
    Amplitudes(const Amplitudes&) = delete;
    Amplitudes& operator=(const Amplitudes&) = delete;
    virtual ~Amplitudes() = default;

    std::size_t size() const { return size_; }
    bool is_on_gpu() const { return is_on_gpu_; }

    /// Doubles the size, and fills the new half with zeros.
    virtual void add_bit() = 0;
    /// Applies the steps. They may read higher bits than the indices have, which count as 0.
    virtual void run(std::vector<Step> steps) = 0;
    /// Returns the sums of the squared magnitudes in a subspace, for each value of one more bit.
    virtual std::array<double, 2> weights(Subspace subspace, std::uint64_t bit) const = 0;
    /// Returns such sums for each value of several bits, in rising order, for one subspace after another. The
    /// subspaces have the same bits fixed.
    virtual std::vector<double> marginals(std::uint64_t fixed, std::span<const std::uint64_t> bases,
                                          std::uint64_t bits) const = 0;
    /// Keeps only the amplitudes of a subspace, multiplied by a factor.
    virtual void pack(Subspace subspace, double factor) = 0;
    /// Returns what `pack` would leave, as a copy on the same device.
    virtual std::shared_ptr<Amplitudes> packed(Subspace subspace, double factor) const = 0;

  protected:
    Amplitudes(const VectorSettings& settings, bool is_on_gpu) : settings_(settings), is_on_gpu_(is_on_gpu) {}

    const VectorSettings& settings_;
    std::size_t size_ = 0;

  private:
    bool is_on_gpu_;
};

}  // namespace hugrun::quantum
