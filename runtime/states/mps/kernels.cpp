// The kernel of `ClassVectors`. Highway includes this file again for each instruction set.

#include <algorithm>

#include "runtime/states/mps/class_vectors.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/states/mps/kernels.cpp"  // NOLINT(bugprone-suspicious-include)
#include <hwy/foreach_target.h>
// This one must come after.
#include <hwy/highway.h>

#include "runtime/lanes/instruction_sets.hpp"

// Arrays of vectors stay in registers only if their loops are unrolled.
#define HUGRUN_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace hugrun::quantum::mps::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kPanel = ClassVectors::Kernel::kPanel;
using Tag = hn::CappedTag<double, kPanel / 2>;
constexpr std::size_t kLanes = hn::MaxLanes(Tag());
constexpr std::size_t kVectors = kPanel / kLanes;
/// The sums of this many rows fill most of the registers.
constexpr std::size_t kRows = kLanes == 8 ? 8 : kLanes == 4 ? 3 : 1;

template <std::size_t kCount>
HWY_INLINE void multiply_panel(const double* const* rows, const double* panel, std::size_t depth,
                               std::size_t width, double* products) {
    hn::Vec<Tag> sums[kCount * kVectors];
    HUGRUN_UNROLLED for (auto& sum : sums) sum = hn::Zero(Tag());
    for (std::size_t k = 0; k < depth; ++k, panel += kPanel) {
        HUGRUN_UNROLLED for (std::size_t i = 0; i < kCount * kVectors; ++i) {
            sums[i] = hn::MulAdd(hn::Set(Tag(), rows[i % kCount][k]),
                                 hn::LoadU(Tag(), panel + i / kCount * kLanes), sums[i]);
        }
    }
    HUGRUN_UNROLLED for (std::size_t i = 0; i < kCount * kVectors; ++i) {
        hn::StoreU(sums[i], Tag(), products + i % kCount * width + i / kCount * kLanes);
    }
}

void multiply(std::span<const double* const> rows, const double* matrix, std::size_t depth, std::size_t width,
              double* products, double* weights) {
    // A block of rows stays in the cache while all panels pass over it.
    constexpr std::size_t kBlock = 48;
    for (std::size_t first = 0; first < rows.size(); first += kBlock) {
        const std::size_t end = std::min(first + kBlock, rows.size());
        for (std::size_t column = 0; column < width; column += kPanel) {
            const double* const panel = matrix + column * depth;
            std::size_t row = first;
            for (; row + kRows <= end; row += kRows)
                multiply_panel<kRows>(&rows[row], panel, depth, width, products + row * width + column);
            for (; row < end; ++row)
                multiply_panel<1>(&rows[row], panel, depth, width, products + row * width + column);
        }
        for (std::size_t half = 2 * first; half < 2 * end; ++half) {
            hn::Vec<Tag> sum = hn::Zero(Tag());
            for (std::size_t i = 0; i < width / 2; i += kLanes) {
                const hn::Vec<Tag> numbers = hn::LoadU(Tag(), products + half * (width / 2) + i);
                sum = hn::MulAdd(numbers, numbers, sum);
            }
            weights[half] = hn::GetLane(hn::SumOfLanes(Tag(), sum));
        }
    }
}

ClassVectors::Kernel kernel(std::string_view name) { return {name, multiply}; }

}  // namespace hugrun::quantum::mps::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hugrun::quantum::mps {

std::span<const ClassVectors::Kernel> ClassVectors::available_kernels() {
    static const std::vector<Kernel> available = HUGRUN_FOR_EACH_INSTRUCTION_SET(kernel);
    return available;
}

}  // namespace hugrun::quantum::mps
#endif
