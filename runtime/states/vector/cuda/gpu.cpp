#include "runtime/states/vector/cuda/gpu.hpp"

#include <algorithm>

#include "extension/embedded.hpp"
#include "extension/fail.hpp"
#include "runtime/base/cache.hpp"

namespace hugrun {
/// The device code in this folder.
std::span<const EmbeddedFile> embedded_state_kernels();
}  // namespace hugrun

namespace hugrun::quantum {
namespace {

/// Two blocks on a multiprocessor leave a thread 128 registers, and let one compute while the other waits for
/// memory.
constexpr unsigned kLeastBlocks = 2;

std::string source(Precision precision) {
    std::string text;
    for (const std::string_view name : {"layout.cuh", "kernels.cuh"}) {
        text += fmt::format("#line 1 \"{}\"\n{}", name,
                            std::ranges::find(embedded_state_kernels(), name, &EmbeddedFile::name)->text);
    }
    text += "using namespace hugrun::quantum::device;\n";
    const char* const real = precision == Precision::Single ? "float" : "double";
    for (const auto& [name, parameter] : {std::pair("run_pass", "RunPass"),
                                          {"weigh", "Weigh"},
                                          {"marginalise", "Marginalise"},
                                          {"gather", "Gather"}}) {
        text += fmt::format(
            "extern \"C\" __global__ __launch_bounds__(kThreads, {0}) void hugrun_{1}_{2}(const "
            "__grid_constant__ {3} work) "
            "{{ {1}<{2}>(work); }}\n",
            kLeastBlocks, name, real, parameter);
    }
    return text;
}

std::string cubin(Precision precision, int architecture) {
    const std::string settings[] = {source(precision), std::to_string(architecture), cuda::nvrtc_file()};
    const auto build = [&](Dependencies& dependencies) {
        dependencies.add_status(cuda::nvrtc_file());
        cuda::Compilation result = compile_state_kernels(precision, architecture);
        if (!result.code)
            fail(Code::DeviceUnavailable, "the state vector's kernels do not compile for this GPU: {}",
                 result.log);
        return Outputs{std::move(*result.code)};
    };
    return cached_build(settings, build)[0];
}

cuda::Kernel kernel(const cuda::Cubin& code, std::string_view name, Precision precision) {
    return code.kernel(fmt::format("hugrun_{}_{}", name, precision == Precision::Single ? "float" : "double"),
                       fmt::format("the state vector's {}", name));
}

}  // namespace

cuda::Compilation compile_state_kernels(Precision precision, int architecture) {
    const std::string options[] = {fmt::format("--gpu-architecture=sm_{}", architecture), "--std=c++17",
                                   "--device-as-default-execution-space", "--ptxas-options=-v"};
    return cuda::compile(source(precision), "/hugrun/state_vector.cu", {}, options);
}

Gpu::Gpu(Precision precision, unsigned card)
    : device_(card),
      code_(device_, cubin(precision, device_.architecture())),
      run_pass_(kernel(code_, "run_pass", precision)),
      weigh_(kernel(code_, "weigh", precision)),
      marginalise_(kernel(code_, "marginalise", precision)),
      gather_(kernel(code_, "gather", precision)),
      tile_bytes_((precision == Precision::Single ? 8 : 16) << device::kTileBits),
      scratch_(device_, kScratchBytes),
      capacity_(std::max(device_.memory().free, 2 * kReserve) - 2 * kReserve),
      stream_(device_) {
    code_.prepare(run_pass_, device::kThreads, tile_bytes_, kLeastBlocks);
}

std::size_t Gpu::available() const {
    std::size_t bytes = device_.memory().free;
    for (const auto& [size, segment] : spare_) bytes += size;
    return std::max(bytes, kReserve) - kReserve;
}

Gpu::Segment Gpu::take(std::size_t bytes) {
    if (auto spare = spare_.extract(bytes)) return std::move(spare.mapped());
    // Other threads and processes take memory too, so only the driver knows what is left.
    while (bytes + kReserve > device_.memory().free) {
        if (spare_.empty()) throw std::bad_alloc();
        stream().finish();
        spare_.erase(std::prev(spare_.end()));
    }
    try {
        return std::make_unique<cuda::DeviceMemory>(device_, bytes);
    } catch (const Error& error) {
        // The memory was taken in the meantime, or is not in one piece.
        if (error.code() == Code::OutOfMemory) throw std::bad_alloc();
        throw;
    }
}

void Gpu::give_back(Segment segment, std::size_t bytes) { spare_.emplace(bytes, std::move(segment)); }

void Gpu::launch(device::RunPass work, std::size_t tiles) {
    stream().launch(run_pass_, {static_cast<unsigned>(tiles), 1, 1}, {device::kThreads, 1, 1}, tile_bytes_,
                    &work);
}

void Gpu::launch(device::Weigh work, unsigned blocks) {
    stream().launch(weigh_, {blocks, 1, 1}, {device::kThreads, 1, 1}, 2 * sizeof(double) * device::kThreads,
                    &work);
}

void Gpu::launch(device::Marginalise work, unsigned blocks) {
    stream().launch(marginalise_, {blocks, 1, 1}, {device::kThreads, 1, 1}, 0, &work);
}

void Gpu::launch(device::Gather work, unsigned blocks) {
    stream().launch(gather_, {blocks, 1, 1}, {device::kThreads, 1, 1}, 0, &work);
}

}  // namespace hugrun::quantum
