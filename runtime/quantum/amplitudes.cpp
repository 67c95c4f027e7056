#include "runtime/quantum/amplitudes.hpp"

#include <omp.h>

#include <algorithm>
#include <bit>

#include "runtime/quantum/tile_program.hpp"

namespace hugrun::quantum {
namespace {

/// The indices in one thread's share. It is fixed, so sums round alike with any number of threads.
constexpr std::uint64_t kShare = std::uint64_t{1} << 14;
constexpr std::size_t kRunBytes = 256;

}  // namespace

template <class Work>
auto Amplitudes::with_parts(const Work& work) const {
    return engine_.precision == Precision::Single ? work(real_.data<float>(), imaginary_.data<float>())
                                                  : work(real_.data<double>(), imaginary_.data<double>());
}

template <class Work>
void Amplitudes::share(std::uint64_t begin, std::uint64_t end, const Work& work) const {
    if (end - begin <= kShare) return work(begin, end);
#pragma omp parallel for num_threads(engine_.threads) schedule(static) if (engine_.threads > 1)
    for (std::uint64_t first = begin; first < end; first += kShare) work(first, first + kShare);
}

void Amplitudes::resize(std::size_t size) {
    for (Buffer* part : {&real_, &imaginary_}) part->resize(size * engine_.bytes_per_amplitude() / 2);
    size_ = size;
}

std::complex<double> Amplitudes::at(std::uint64_t index) const {
    return with_parts(
        [=](auto* real, auto* imaginary) { return std::complex<double>(real[index], imaginary[index]); });
}

void Amplitudes::store(std::uint64_t index, std::complex<double> amplitude) {
    with_parts([=]<class Real>(Real* real, Real* imaginary) {
        real[index] = static_cast<Real>(amplitude.real());
        imaginary[index] = static_cast<Real>(amplitude.imag());
    });
}

void Amplitudes::add_bit(bool value) {
    const std::size_t half = size_;
    resize(2 * half);
    with_parts([&](auto* real, auto* imaginary) {
        share(0, half, [=](std::uint64_t begin, std::uint64_t end) {
            for (auto* part : {real, imaginary}) {
                if (value) std::copy(part + begin, part + end, part + half + begin);
                std::fill_n(part + (value ? 0 : half) + begin, end - begin, 0);
            }
        });
    });
}

void Amplitudes::apply(const Matrix& matrix, std::uint64_t target, std::uint64_t controls) {
    const std::uint64_t free = (size_ - 1) & ~(target | controls);
    with_parts([=]<class Real>(Real* real, Real* imaginary) {
        using Complex = std::complex<Real>;
        const Complex m[] = {Complex(matrix.m00), Complex(matrix.m01), Complex(matrix.m10),
                             Complex(matrix.m11)};
        std::uint64_t rest = 0;
        do {
            const std::uint64_t indices[] = {rest | controls, rest | controls | target};
            const Complex a(real[indices[0]], imaginary[indices[0]]);
            const Complex b(real[indices[1]], imaginary[indices[1]]);
            for (const std::size_t row : {0, 1}) {
                const Complex sum = times(m[2 * row], a) + times(m[2 * row + 1], b);
                real[indices[row]] = sum.real();
                imaginary[indices[row]] = sum.imag();
            }
            rest = next_within(rest, free);
        } while (rest != 0);
    });
}

template <class Real>
void Amplitudes::run(std::span<const Step> steps, const TileKernels<Real>& kernels) {
    const TileShape shape{static_cast<unsigned>(std::countr_zero(engine_.tile_bytes / (2 * sizeof(Real)))),
                          std::countr_zero(kRunBytes / sizeof(Real))};
    const auto is_stopped = [&] {
        return engine_.stop != nullptr && engine_.stop->load(std::memory_order_relaxed);
    };
    Buffer rooms;
    for (const Pass& pass : plan_passes(steps, std::countr_zero(size_), shape)) {
        const TileProgram<Real> program(pass, kernels);
        const std::uint64_t tiles = size_ >> std::popcount(pass.local);
        const auto threads = static_cast<unsigned>(std::min<std::uint64_t>(engine_.threads, tiles));
        rooms.resize(threads * program.tile_size() * sizeof(Real));
        const auto run_tile = [&](std::uint64_t tile, int thread) {
            if (is_stopped()) return;
            program.run(real_.data<Real>(), imaginary_.data<Real>(), deposit(tile, ~pass.local),
                        rooms.data<Real>() + thread * program.tile_size());
        };
        if (threads == 1) {
            for (std::uint64_t tile = 0; tile < tiles; ++tile) run_tile(tile, 0);
        } else {
#pragma omp parallel for num_threads(threads) schedule(guided)
            for (std::uint64_t tile = 0; tile < tiles; ++tile) run_tile(tile, omp_get_thread_num());
        }
        if (is_stopped()) throw Stopped();
    }
}

void Amplitudes::run(std::span<const Step> steps) {
    engine_.precision == Precision::Single ? run(steps, engine_.kernels->for_float)
                                           : run(steps, engine_.kernels->for_double);
}

std::array<double, 2> Amplitudes::weights(Subspace subspace, std::uint64_t bit) const {
    const std::uint64_t free = (size_ - 1) & ~(subspace.fixed | bit);
    const std::uint64_t pairs = size_ >> std::popcount(subspace.fixed | bit);
    const auto sum = [&](std::uint64_t begin, std::uint64_t end) {
        return with_parts([&](auto* real, auto* imaginary) {
            std::array<double, 2> sums = {};
            for (std::uint64_t rest = deposit(begin, free), left = end - begin; left > 0; --left) {
                const std::uint64_t zero = rest | subspace.base;
                sums[0] += std::norm(std::complex<double>(real[zero], imaginary[zero]));
                sums[1] += std::norm(std::complex<double>(real[zero | bit], imaginary[zero | bit]));
                rest = next_within(rest, free);
            }
            return sums;
        });
    };
    if (pairs <= kShare) return sum(0, pairs);
    std::vector<std::array<double, 2>> shares(pairs / kShare);
    share(0, pairs,
          [&](std::uint64_t begin, std::uint64_t end) { shares[begin / kShare] = sum(begin, end); });
    std::array<double, 2> total = {};
    for (const auto [zero, one] : shares) total = {total[0] + zero, total[1] + one};
    return total;
}

void Amplitudes::pack(const Amplitudes& source, Subspace subspace, double factor) {
    const std::uint64_t free = (source.size_ - 1) & ~subspace.fixed;
    const std::uint64_t size = source.size_ >> std::popcount(subspace.fixed);
    if (&source != this) resize(size);
    const auto move = [&](std::uint64_t begin, std::uint64_t end) {
        with_parts([&]<class Real>(Real* real, Real* imaginary) {
            for (std::uint64_t to = begin, rest = deposit(begin, free); to < end;
                 ++to, rest = next_within(rest, free)) {
                real[to] = static_cast<Real>(factor * source.real_.data<Real>()[rest | subspace.base]);
                imaginary[to] =
                    static_cast<Real>(factor * source.imaginary_.data<Real>()[rest | subspace.base]);
            }
        });
    };
    // Above the lowest fixed bit, the amplitudes for [n, 2n) come from 2n on, so each wave overwrites only
    // what is done with.
    const std::uint64_t lowest = &source == this ? subspace.fixed & -subspace.fixed : size;
    for (std::uint64_t begin = 0, end = std::min(size, std::max(lowest, kShare)); begin < size;
         begin = end, end *= 2)
        share(begin, end, move);
    resize(size);
}

}  // namespace hugrun::quantum
