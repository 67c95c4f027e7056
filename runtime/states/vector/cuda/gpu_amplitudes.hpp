#pragma once

#include "runtime/states/vector/cuda/gpu.hpp"
#include "runtime/states/vector/host_amplitudes.hpp"

namespace hugrun::quantum {

/// Amplitudes in a GPU's memory. Work is queued, and only sums and downloads wait for it.
class GpuAmplitudes final : public Amplitudes {
  public:
    /// `run` and `add_bit` need at least this many amplitudes.
    static constexpr std::size_t kLeastForSteps = std::size_t{1} << device::kTileBits;

    /// Makes an empty array.
    GpuAmplitudes(const VectorSettings& settings, std::shared_ptr<Gpu> gpu)
        : Amplitudes(settings, true), gpu_(std::move(gpu)) {}
    GpuAmplitudes(const VectorSettings& settings, std::shared_ptr<Gpu> gpu, const HostAmplitudes& source);
    ~GpuAmplitudes() override { resize(0); }

    std::shared_ptr<HostAmplitudes> download() const;

    void add_bit() override;
    void run(std::vector<Step> steps) override;
    std::array<double, 2> weights(Subspace subspace, std::uint64_t bit) const override;
    std::vector<double> marginals(std::uint64_t fixed, std::span<const std::uint64_t> bases,
                                  std::uint64_t bits) const override;
    void pack(Subspace subspace, double factor) override;
    std::shared_ptr<Amplitudes> packed(Subspace subspace, double factor) const override;

  private:
    void resize(std::size_t size);
    std::size_t segment_bytes(std::size_t segment) const;
    device::Segments addresses() const;
    /// Calls `copy(on_host, on_device, bytes)` for each segment.
    template <class Copy>
    void each_segment(const HostAmplitudes& on_host, const Copy& copy) const;
    template <class Real>
    void run_passes(std::vector<Step> steps);
    /// Fills the segments that `size` amplitudes take, in order.
    void gather(const device::Segments& source, Subspace subspace, double factor, std::size_t size);

    std::shared_ptr<Gpu> gpu_;
    std::vector<Gpu::Segment> segments_;
};

}  // namespace hugrun::quantum
