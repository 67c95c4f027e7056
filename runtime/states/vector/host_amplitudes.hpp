#pragma once

#include "runtime/states/vector/amplitudes.hpp"
#include "runtime/states/vector/buffer.hpp"

namespace hugrun::quantum {

template <class Real>
struct TileKernels;

/// Amplitudes in the host's memory.
class HostAmplitudes final : public Amplitudes {
  public:
    /// `run` needs at least this many amplitudes.
    static constexpr std::size_t kLeastForSteps = 256;

    /// The amplitudes are not initialised.
    HostAmplitudes(const VectorSettings& settings, std::size_t size) : Amplitudes(settings, false) {
        resize(size);
    }

    /// Returns the array, which holds complex numbers of the chosen precision.
    char* bytes() const { return buffer_.data<char>(); }
    std::complex<double> at(std::uint64_t index) const;
    void store(std::uint64_t index, std::complex<double> amplitude);
    /// Applies one gate at once, with a plain loop that suits small arrays.
    void apply(const Matrix& matrix, std::uint64_t target, std::uint64_t controls);

    void add_bit() override;
    void run(std::vector<Step> steps) override;
    std::array<double, 2> weights(Subspace subspace, std::uint64_t bit) const override;
    std::vector<double> marginals(std::uint64_t fixed, std::span<const std::uint64_t> bases,
                                  std::uint64_t bits) const override;
    void pack(Subspace subspace, double factor) override { gather(*this, subspace, factor); }
    std::shared_ptr<Amplitudes> packed(Subspace subspace, double factor) const override;

  private:
    void resize(std::size_t size);
    /// Calls `work(amplitudes)` with a pointer of the chosen precision.
    template <class Work>
    auto with_array(const Work& work) const;
    /// Calls `work(begin, end)` on each chunk of a range, on several threads if there are several chunks.
    template <class Work>
    void for_each_chunk(std::uint64_t begin, std::uint64_t end, const Work& work) const;
    template <class Real>
    void run(std::vector<Step> steps, const TileKernels<Real>& kernels);
    /// Becomes a subspace of `source`, times a factor. The source may be this array.
    void gather(const HostAmplitudes& source, Subspace subspace, double factor);

    Buffer buffer_;
};

}  // namespace hugrun::quantum
