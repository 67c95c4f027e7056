#include "runtime/states/vector/host_amplitudes.hpp"

#include <omp.h>

#include <algorithm>
#include <bit>

#include "runtime/states/vector/tile_program.hpp"

namespace hugrun::quantum {
namespace {

/// A thread takes this many indices at a time. The number is fixed, so sums round alike with any number of
/// threads.
constexpr std::uint64_t kChunk = std::uint64_t{1} << 14;
/// A tile is made of runs of at least this many consecutive bytes.
constexpr std::size_t kRunBytes = 512;

}  // namespace

template <class Work>
auto HostAmplitudes::with_array(const Work& work) const {
    return settings_.precision == Precision::Single ? work(buffer_.data<std::complex<float>>())
                                                    : work(buffer_.data<std::complex<double>>());
}

template <class Work>
void HostAmplitudes::for_each_chunk(std::uint64_t begin, std::uint64_t end, const Work& work) const {
    if (end - begin <= kChunk) return work(begin, end);
#pragma omp parallel for num_threads(settings_.threads) schedule(static) if (settings_.threads > 1)
    for (std::uint64_t first = begin; first < end; first += kChunk) work(first, first + kChunk);
}

void HostAmplitudes::resize(std::size_t size) {
    buffer_.resize(size * settings_.bytes_per_amplitude());
    size_ = size;
}

std::complex<double> HostAmplitudes::at(std::uint64_t index) const {
    return with_array([=](auto* all) { return std::complex<double>(all[index]); });
}

void HostAmplitudes::store(std::uint64_t index, std::complex<double> amplitude) {
    with_array([=]<class Complex>(Complex* all) { all[index] = Complex(amplitude); });
}

void HostAmplitudes::add_bit() {
    const std::size_t half = size_;
    resize(2 * half);
    const std::size_t each = settings_.bytes_per_amplitude();
    for_each_chunk(half, size_, [&](std::uint64_t begin, std::uint64_t end) {
        std::fill(bytes() + begin * each, bytes() + end * each, 0);
    });
}

void HostAmplitudes::apply(const Matrix& matrix, std::uint64_t target, std::uint64_t controls) {
    const std::uint64_t free = (size_ - 1) & ~(target | controls);
    with_array([=]<class Complex>(Complex* all) {
        const Complex m[] = {Complex(matrix.m00), Complex(matrix.m01), Complex(matrix.m10),
                             Complex(matrix.m11)};
        std::uint64_t rest = 0;
        do {
            const Complex a = all[rest | controls];
            const Complex b = all[rest | controls | target];
            all[rest | controls] = times(m[0], a) + times(m[1], b);
            all[rest | controls | target] = times(m[2], a) + times(m[3], b);
            rest = next_within(rest, free);
        } while (rest != 0);
    });
}

template <class Real>
void HostAmplitudes::run(std::vector<Step> steps, const TileKernels<Real>& kernels) {
    const TileShape shape{static_cast<unsigned>(std::countr_zero(settings_.tile_bytes / (2 * sizeof(Real)))),
                          std::countr_zero(kRunBytes / (2 * sizeof(Real)))};
    Buffer scratch;
    for (const Pass& pass : plan_passes(std::move(steps), std::countr_zero(size_), shape)) {
        const TileProgram<Real> program(pass, kernels);
        const std::uint64_t tiles = size_ >> std::popcount(pass.local);
        const auto threads = static_cast<unsigned>(std::min<std::uint64_t>(settings_.threads, tiles));
        scratch.resize(threads * program.tile_size() * sizeof(Real));
        const auto run_tile = [&](std::uint64_t tile, int thread) {
            if (settings_.is_stopped()) return;
            program.run(buffer_.data<Real>(), deposit(tile, ~pass.local),
                        scratch.data<Real>() + thread * program.tile_size());
        };
        if (threads == 1) {
            for (std::uint64_t tile = 0; tile < tiles; ++tile) run_tile(tile, 0);
        } else {
#pragma omp parallel for num_threads(threads) schedule(guided)
            for (std::uint64_t tile = 0; tile < tiles; ++tile) run_tile(tile, omp_get_thread_num());
        }
        if (settings_.is_stopped()) throw Stopped();
    }
}

void HostAmplitudes::run(std::vector<Step> steps) {
    const Kernels& kernels = settings_.kernels != nullptr ? *settings_.kernels : available_kernels().front();
    settings_.precision == Precision::Single ? run(std::move(steps), kernels.for_float)
                                             : run(std::move(steps), kernels.for_double);
}

std::array<double, 2> HostAmplitudes::weights(Subspace subspace, std::uint64_t bit) const {
    const std::uint64_t free = (size_ - 1) & ~(subspace.fixed | bit);
    const std::uint64_t pairs = size_ >> std::popcount(subspace.fixed | bit);
    const auto sum = [&](std::uint64_t begin, std::uint64_t end) {
        return with_array([&](auto* all) {
            // Each of these sums takes every fourth pair, so that an addition need not wait for the last one.
            constexpr std::size_t kSums = 4;
            std::array<double, 2> sums[kSums] = {};
            std::uint64_t rest = deposit(begin, free);
            for (std::uint64_t pair = begin; pair < end; pair += kSums) {
#pragma GCC unroll 4
                for (std::size_t i = 0; i < kSums; ++i) {
                    if (pair + i == end) break;
                    const std::uint64_t zero = rest | subspace.base;
                    sums[i][0] += std::norm(std::complex<double>(all[zero]));
                    sums[i][1] += std::norm(std::complex<double>(all[zero | bit]));
                    rest = next_within(rest, free);
                }
            }
            for (std::size_t i = 1; i < kSums; ++i)
                sums[0] = {sums[0][0] + sums[i][0], sums[0][1] + sums[i][1]};
            return sums[0];
        });
    };
    if (pairs <= kChunk) return sum(0, pairs);
    std::vector<std::array<double, 2>> chunk_sums(pairs / kChunk);
    for_each_chunk(0, pairs, [&](std::uint64_t begin, std::uint64_t end) {
        chunk_sums[begin / kChunk] = sum(begin, end);
    });
    std::array<double, 2> total = {};
    for (const auto [zero, one] : chunk_sums) total = {total[0] + zero, total[1] + one};
    return total;
}

std::vector<double> HostAmplitudes::marginals(std::uint64_t fixed, std::span<const std::uint64_t> bases,
                                              std::uint64_t bits) const {
    // The inner loop goes through the lowest free bits, with a table of where each amplitude is and goes.
    const std::uint64_t free = (size_ - 1) & ~fixed;
    const std::uint64_t low = deposit(1023, free);
    std::vector<std::pair<std::uint64_t, std::uint64_t>> inner;
    for (std::uint64_t offset = 0; inner.empty() || offset != 0; offset = next_within(offset, low))
        inner.emplace_back(offset, compress(offset, bits));
    const int high_count = std::popcount(bits & ~low);
    const std::uint64_t summed = free & ~low & ~bits;
    const std::uint64_t tasks = bases.size() << high_count;
    std::vector<double> sums(bases.size() << std::popcount(bits));

    // Each sum belongs to one task, so it rounds alike with any number of threads.
    const bool is_large = bases.size() << std::popcount(free) > 2 * kChunk;
#pragma omp parallel for num_threads(settings_.threads) \
    schedule(static) if (settings_.threads > 1 && is_large)
    for (std::uint64_t task = 0; task < tasks; ++task) {
        const std::uint64_t start = bases[task >> high_count] | deposit(task, bits & ~low);
        double* const out = &sums[task << std::popcount(bits & low)];
        with_array([&](const auto* all) {
            std::uint64_t rest = 0;
            do {
                for (const auto& [offset, entry] : inner)
                    out[entry] += std::norm(std::complex<double>(all[start | rest | offset]));
                rest = next_within(rest, summed);
            } while (rest != 0);
        });
    }
    return sums;
}

std::shared_ptr<Amplitudes> HostAmplitudes::packed(Subspace subspace, double factor) const {
    auto copy = std::make_shared<HostAmplitudes>(settings_, 0);
    copy->gather(*this, subspace, factor);
    return copy;
}

void HostAmplitudes::gather(const HostAmplitudes& source, Subspace subspace, double factor) {
    const std::uint64_t free = (source.size_ - 1) & ~subspace.fixed;
    const std::uint64_t size = source.size_ >> std::popcount(subspace.fixed);
    if (&source != this) resize(size);
    const auto move = [&](std::uint64_t begin, std::uint64_t end) {
        with_array([&]<class Complex>(Complex* all) {
            const Complex* const from = source.buffer_.data<Complex>() + subspace.base;
            for (std::uint64_t to = begin, rest = deposit(begin, free); to < end;
                 ++to, rest = next_within(rest, free))
                all[to] = Complex(factor * std::complex<double>(from[rest]));
        });
    };
    // Above the lowest fixed bit, the amplitudes for [n, 2n) come from 2n on, so each round overwrites only
    // amplitudes that have been read.
    const std::uint64_t lowest = &source == this ? subspace.fixed & -subspace.fixed : size;
    for (std::uint64_t begin = 0, end = std::min(size, std::max(lowest, kChunk)); begin < size;
         begin = end, end *= 2)
        for_each_chunk(begin, end, move);
    resize(size);
}

}  // namespace hugrun::quantum
