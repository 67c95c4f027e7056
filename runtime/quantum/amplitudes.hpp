#pragma once

#include <array>
#include <atomic>

#include "hugrun/runtime/simulation.hpp"
#include "runtime/quantum/buffer.hpp"
#include "runtime/quantum/fusion.hpp"
#include "runtime/quantum/kernels.hpp"

namespace hugrun::quantum {

/// What works on a state vector.
struct Engine {
    Precision precision = Precision::Double;
    const Kernels* kernels = available_kernels().data();
    /// Results never depend on this.
    unsigned threads = 1;
    /// Once this is set, long work throws `Stopped`.
    const std::atomic<bool>* stop = nullptr;
    /// A tile has so many bytes, which should fill half of a core's own cache.
    std::size_t tile_bytes = std::size_t{1} << 18;

    std::size_t bytes_per_amplitude() const { return precision == Precision::Single ? 8 : 16; }
};

struct Stopped {};

/// The indices whose bits in `fixed` are those of `base`.
struct Subspace {
    std::uint64_t fixed = 0;
    std::uint64_t base = 0;
};

/// A power of two of complex numbers in the host's memory, with the real and imaginary parts apart.
class Amplitudes {
  public:
    /// `run` needs at least so many.
    static constexpr std::size_t kLeastForSteps = 256;

    /// They are not initialised. The engine must outlive them.
    Amplitudes(const Engine& engine, std::size_t size) : engine_(engine) { resize(size); }

    std::size_t size() const { return size_; }
    std::complex<double> at(std::uint64_t index) const;
    void store(std::uint64_t index, std::complex<double> amplitude);

    /// Adds a highest bit, which has this value.
    void add_bit(bool value);
    void apply(const Matrix& matrix, std::uint64_t target, std::uint64_t controls);
    void run(std::span<const Step> steps);

    /// The sums of the squared magnitudes in a subspace, for each value of one more bit.
    std::array<double, 2> weights(Subspace subspace, std::uint64_t bit) const;
    /// Becomes a subspace of `source`, which may be itself, times a factor.
    void pack(const Amplitudes& source, Subspace subspace, double factor);

  private:
    void resize(std::size_t size);
    /// Calls `work(real, imaginary)` with pointers of the engine's precision.
    template <class Work>
    auto with_parts(const Work& work) const;
    /// Calls `work(begin, end)` on shares of a range, on several threads if it is long.
    template <class Work>
    void share(std::uint64_t begin, std::uint64_t end, const Work& work) const;
    template <class Real>
    void run(std::span<const Step> steps, const TileKernels<Real>& kernels);

    const Engine& engine_;
    std::size_t size_ = 0;
    Buffer real_;
    Buffer imaginary_;
};

}  // namespace hugrun::quantum
