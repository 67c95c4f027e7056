#include "runtime/states/vector/cuda/gpu_amplitudes.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/states/vector/cuda/block_program.hpp"

namespace hugrun::quantum {
namespace {

/// From this size a pass takes so long that waiting for each costs nothing, and lets a run be stopped.
constexpr std::size_t kLeastToWait = std::size_t{1} << 26;
constexpr unsigned kMostBlocks = 4096;

std::size_t segments_for(std::size_t size) {
    return size == 0 ? 0 : 1 + std::bit_width((size - 1) >> device::kTileBits);
}
std::size_t segment_end(std::size_t segment) { return GpuAmplitudes::kLeastForSteps << segment; }
std::size_t segment_start(std::size_t segment) { return segment == 0 ? 0 : segment_end(segment - 1); }

/// Returns the number of blocks for a kernel whose threads loop over this many items.
unsigned blocks_for(std::size_t items) {
    return std::clamp<std::size_t>(items / (4 * device::kThreads), 1, kMostBlocks);
}

/// Appends the items to the bytes, and returns their offset.
template <class Item>
std::size_t append(std::vector<char>& bytes, const std::vector<Item>& items) {
    const std::size_t offset = (bytes.size() + alignof(Item) - 1) / alignof(Item) * alignof(Item);
    bytes.resize(offset + items.size() * sizeof(Item));
    if (!items.empty()) std::memcpy(&bytes[offset], items.data(), items.size() * sizeof(Item));
    return offset;
}

static_assert((kMostStepsInPass + 2) * (sizeof(device::Stage) + sizeof(device::Op<double>) +
                                        64 * sizeof(device::Twiddle<double>)) <=
              Gpu::kScratchBytes);
static_assert(kMostBlocks * 2 * sizeof(double) <= Gpu::kScratchBytes);

}  // namespace

std::size_t GpuAmplitudes::segment_bytes(std::size_t segment) const {
    return (segment_end(segment) - segment_start(segment)) * settings_.bytes_per_amplitude();
}

void GpuAmplitudes::resize(std::size_t size) {
    while (segments_.size() < segments_for(size))
        segments_.push_back(gpu_->take(segment_bytes(segments_.size())));
    for (; segments_.size() > segments_for(size); segments_.pop_back())
        gpu_->give_back(std::move(segments_.back()), segment_bytes(segments_.size() - 1));
    size_ = size;
}

device::Segments GpuAmplitudes::addresses() const {
    device::Segments all = {};
    std::ranges::transform(segments_, all.addresses,
                           [](const Gpu::Segment& segment) { return segment->address(); });
    return all;
}

template <class Copy>
void GpuAmplitudes::each_segment(const HostAmplitudes& on_host, const Copy& copy) const {
    const std::size_t each = settings_.bytes_per_amplitude();
    for (std::size_t segment = 0; segment < segments_.size(); ++segment) {
        const std::size_t start = segment_start(segment);
        copy(on_host.bytes() + start * each, segments_[segment]->address(),
             (std::min(size_, segment_end(segment)) - start) * each);
    }
}

GpuAmplitudes::GpuAmplitudes(const VectorSettings& settings, std::shared_ptr<Gpu> gpu,
                             const HostAmplitudes& source)
    : GpuAmplitudes(settings, std::move(gpu)) {
    resize(source.size());
    each_segment(source, [&](const char* from, cuda::Address to, std::size_t bytes) {
        gpu_->stream().upload(to, from, bytes);
    });
}

std::shared_ptr<HostAmplitudes> GpuAmplitudes::download() const {
    auto copy = std::make_shared<HostAmplitudes>(settings_, size_);
    each_segment(*copy, [&](char* to, cuda::Address from, std::size_t bytes) {
        gpu_->stream().download(to, from, bytes);
    });
    return copy;
}

void GpuAmplitudes::add_bit() {
    resize(2 * size_);
    gpu_->stream().clear(segments_.back()->address(), segment_bytes(segments_.size() - 1));
}

template <class Real>
void GpuAmplitudes::run_passes(std::vector<Step> steps) {
    for (const Pass& pass :
         plan_passes(std::move(steps), std::countr_zero(size_), BlockProgram<Real>::kShape)) {
        const BlockProgram<Real> program(pass);
        std::vector<char> bytes;
        const device::RunPass work{.state = addresses(),
                                   .local = pass.local,
                                   .stages = gpu_->scratch() + append(bytes, program.stages),
                                   .ops = gpu_->scratch() + append(bytes, program.ops),
                                   .twiddles = gpu_->scratch() + append(bytes, program.twiddles),
                                   .stage_count = static_cast<unsigned>(program.stages.size()),
                                   .scale = program.scale};
        if (size_ >= kLeastToWait) gpu_->stream().finish();
        if (settings_.is_stopped()) throw Stopped();
        gpu_->stream().enqueue_upload(gpu_->scratch(), std::move(bytes));
        gpu_->launch(work, size_ >> device::kTileBits);
    }
}

void GpuAmplitudes::run(std::vector<Step> steps) {
    settings_.precision == Precision::Single ? run_passes<float>(std::move(steps))
                                             : run_passes<double>(std::move(steps));
}

std::array<double, 2> GpuAmplitudes::weights(Subspace subspace, std::uint64_t bit) const {
    const std::uint64_t pairs = size_ >> std::popcount(subspace.fixed | bit);
    std::vector<std::array<double, 2>> block_sums(blocks_for(pairs));
    gpu_->launch(device::Weigh{addresses(), subspace.fixed, subspace.base, bit, pairs, gpu_->scratch()},
                 block_sums.size());
    gpu_->stream().download(block_sums.data(), gpu_->scratch(), block_sums.size() * sizeof block_sums[0]);
    std::array<double, 2> total = {};
    for (const auto [zero, one] : block_sums) total = {total[0] + zero, total[1] + one};
    return total;
}

std::vector<double> GpuAmplitudes::marginals(std::uint64_t fixed, std::span<const std::uint64_t> bases,
                                             std::uint64_t bits) const {
    // One half of the scratch memory has a launch's bases, and the other half its sums.
    constexpr std::size_t kMostSums = Gpu::kScratchBytes / 2 / sizeof(double);
    const cuda::Address on_device = gpu_->scratch() + Gpu::kScratchBytes / 2;
    const auto bit_count = static_cast<unsigned>(std::popcount(bits));
    const std::size_t terms = size_ >> std::popcount(fixed | bits);
    std::vector<double> sums(bases.size() << bit_count);
    for (std::size_t first = 0; first < sums.size(); first += kMostSums) {
        const std::size_t count = std::min(kMostSums, sums.size() - first);
        const std::size_t slices = std::min(kMostSums / count, terms);
        const std::size_t first_base = first >> bit_count;
        const std::span used = bases.subspan(first_base, ((count - 1) >> bit_count) + 1);
        gpu_->stream().upload(gpu_->scratch(), used.data(), used.size_bytes());
        std::vector<double> sliced(count * slices);
        gpu_->launch(device::Marginalise{addresses(), fixed, gpu_->scratch(), bits, bit_count, terms,
                                         first - (first_base << bit_count), count, slices, on_device},
                     (sliced.size() - 1) / device::kThreads + 1);
        gpu_->stream().download(sliced.data(), on_device, sliced.size() * sizeof(double));
        for (std::size_t i = 0; i < sliced.size(); ++i) sums[first + i % count] += sliced[i];
    }
    return sums;
}

void GpuAmplitudes::gather(const device::Segments& source, Subspace subspace, double factor,
                           std::size_t size) {
    for (std::size_t segment = 0; segment < segments_for(size); ++segment) {
        const std::size_t first = segment_start(segment);
        const std::size_t count = std::min(size, segment_end(segment)) - first;
        gpu_->launch(device::Gather{source, subspace.fixed, subspace.base, first, count,
                                    segments_[segment]->address(), factor},
                     blocks_for(count));
    }
}

/// An amplitude of any segment but the first comes from its own place or from a later segment. So only the
/// first needs new memory.
void GpuAmplitudes::pack(Subspace subspace, double factor) {
    const device::Segments source = addresses();
    GpuAmplitudes old_start(settings_, gpu_);
    old_start.resize(1);
    std::swap(segments_[0], old_start.segments_[0]);
    const std::size_t size = size_ >> std::popcount(subspace.fixed);
    gather(source, subspace, factor, size);
    resize(size);
}

std::shared_ptr<Amplitudes> GpuAmplitudes::packed(Subspace subspace, double factor) const {
    auto copy = std::make_shared<GpuAmplitudes>(settings_, gpu_);
    copy->resize(size_ >> std::popcount(subspace.fixed));
    copy->gather(addresses(), subspace, factor, copy->size_);
    return copy;
}

}  // namespace hugrun::quantum
