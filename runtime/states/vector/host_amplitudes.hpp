#pragma once

#include "runtime/states/vector/amplitudes.hpp"
#include "runtime/states/vector/buffer.hpp"

namespace hugrun::quantum {

template <class Real>
struct TileKernels;

/// In the host's memory.
class HostAmplitudes final : public Amplitudes {
  public:
    /// `run` needs at least so many.
    static constexpr std::size_t kLeastForSteps = 256;

    /// They are not initialised.
    HostAmplitudes(const Engine& engine, std::size_t size) : Amplitudes(engine, false) { resize(size); }

    /// An array of complex numbers of the engine's precision.
    char* bytes() const { return buffer_.data<char>(); }
    std::complex<double> at(std::uint64_t index) const;
    void store(std::uint64_t index, std::complex<double> amplitude);
    void apply(const Matrix& matrix, std::uint64_t target, std::uint64_t controls);

    void add_bit() override;
    void run(std::vector<Step> steps) override;
    std::array<double, 2> weights(Subspace subspace, std::uint64_t bit) const override;
    void pack(Subspace subspace, double factor) override { gather(*this, subspace, factor); }
    std::shared_ptr<Amplitudes> packed(Subspace subspace, double factor) const override;

  private:
    void resize(std::size_t size);
    /// Calls `work(amplitudes)` with a pointer of the engine's precision.
    template <class Work>
    auto with_array(const Work& work) const;
    /// Calls `work(begin, end)` on shares of a range, on several threads if it is long.
    template <class Work>
    void share(std::uint64_t begin, std::uint64_t end, const Work& work) const;
    template <class Real>
    void run(std::vector<Step> steps, const TileKernels<Real>& kernels);
    /// `source` may be itself.
    void gather(const HostAmplitudes& source, Subspace subspace, double factor);

    Buffer buffer_;
};

}  // namespace hugrun::quantum
