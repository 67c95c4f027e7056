#include "tests/runtime/cuda/stand_in/state_kernels.hpp"

#include <algorithm>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstring>
#include <random>
#include <span>

#include "runtime/states/vector/cuda/layout.cuh"

// As much of CUDA as the kernels use. The stand-in runs one launch at a time.
namespace {

struct Index {
    unsigned x;
};

Index threadIdx;
Index blockIdx;
Index gridDim;
boost::context::fiber scheduler;

void __syncthreads() { scheduler = std::move(scheduler).resume(); }
int __clzll(long long bits) { return std::countl_zero(static_cast<unsigned long long>(bits)); }

}  // namespace

#define __device__
#define __shared__
#define __forceinline__ inline
#include "runtime/states/vector/cuda/kernels.cuh"

namespace hugrun::quantum::device {
Complex<double> shared_memory[2 << kTileBits];
}

namespace {

using namespace hugrun::quantum::device;
using boost::context::fiber;

/// As a number of either precision, it is a NaN.
constexpr unsigned char kJunk = 0xff;

/// Between barriers, threads run in a random order, so a missing one shows.
bool run_block(const std::function<void()>& kernel, unsigned thread_count, std::mt19937& random) {
    static boost::context::pooled_fixedsize_stack stacks(std::size_t{1} << 16);
    std::vector<std::pair<unsigned, fiber>> threads;
    for (unsigned i = 0; i < thread_count; ++i) {
        threads.emplace_back(i, fiber(std::allocator_arg, stacks, [&](fiber&& caller) {
                                 scheduler = std::move(caller);
                                 kernel();
                                 return std::move(scheduler);
                             }));
    }
    for (std::size_t waiting = thread_count; waiting > 0;) {
        if (waiting < thread_count) return false;
        waiting = 0;
        std::ranges::shuffle(threads, random);
        for (auto& [index, thread] : threads) {
            threadIdx.x = index;
            thread = std::move(thread).resume();
            waiting += thread ? 1 : 0;
        }
    }
    return true;
}

/// So do the blocks of a grid.
bool run_grid(const StandIn::Launch& launch, std::optional<unsigned> only_block,
              const std::function<void()>& kernel) {
    static std::mt19937 random;
    gridDim.x = launch.grid[0];
    std::vector<unsigned> blocks;
    while (blocks.size() < (only_block ? 1 : gridDim.x)) blocks.push_back(only_block.value_or(blocks.size()));
    std::ranges::shuffle(blocks, random);
    const std::span shared(reinterpret_cast<unsigned char*>(shared_memory), sizeof shared_memory);
    std::ranges::fill(shared, kJunk);
    for (const unsigned block : blocks) {
        blockIdx.x = block;
        std::ranges::fill(shared.first(launch.shared_bytes), kJunk);
        if (!run_block(kernel, launch.block[0], random)) return false;
    }
    return std::ranges::all_of(shared.subspan(launch.shared_bytes),
                               [](unsigned char byte) { return byte == kJunk; });
}

template <class Parameter, void (*kKernel)(const Parameter&)>
constexpr StateKernel row(std::string_view name) {
    return {name, sizeof(Parameter) / sizeof(Word),
            [](const StandIn::Launch& launch, std::optional<unsigned> only_block) {
                Parameter parameter;
                std::memcpy(&parameter, launch.parameter.data(), sizeof parameter);
                return run_grid(launch, only_block, [&] { kKernel(parameter); });
            }};
}

constexpr StateKernel kKernels[] = {
    row<RunPass, run_pass<double>>("hugrun_run_pass_double"),
    row<RunPass, run_pass<float>>("hugrun_run_pass_float"),
    row<Weigh, weigh<double>>("hugrun_weigh_double"),
    row<Weigh, weigh<float>>("hugrun_weigh_float"),
    row<Marginalise, marginalise<double>>("hugrun_marginalise_double"),
    row<Marginalise, marginalise<float>>("hugrun_marginalise_float"),
    row<Gather, gather<double>>("hugrun_gather_double"),
    row<Gather, gather<float>>("hugrun_gather_float"),
};

}  // namespace

const StateKernel* find_state_kernel(std::string_view name) {
    const StateKernel* const found = std::ranges::find(kKernels, name, &StateKernel::name);
    return found != std::end(kKernels) ? found : nullptr;
}
