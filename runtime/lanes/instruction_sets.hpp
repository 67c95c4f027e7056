#pragma once

#include <hwy/highway.h>

#include <string_view>
#include <vector>

// Highway's own dispatch is in its shared library, which spends 5 ms calibrating a timer as it loads. That is
// longer than a small run takes, so only Highway's headers are used, and the instruction set is chosen here.
namespace hugrun::lanes {

/// Calls the function of each instruction set that this processor has, with that set's name. Returns the
/// results, that of the widest set first.
template <class Table>
std::vector<Table> for_each_instruction_set([[maybe_unused]] Table (*avx512)(std::string_view),
                                            [[maybe_unused]] Table (*avx2)(std::string_view),
                                            Table (*baseline)(std::string_view)) {
    std::vector<Table> found;
#if HWY_ARCH_X86
    if (avx2 != nullptr && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("fma")) {
        if (avx512 != nullptr && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512bw")) {
            found.push_back(avx512("AVX-512"));
        }
        found.push_back(avx2("AVX2"));
    }
#endif
    found.push_back(baseline("baseline"));
    return found;
}

}  // namespace hugrun::lanes

#define HUGRUN_FOR_EACH_INSTRUCTION_SET(function)                                         \
    hugrun::lanes::for_each_instruction_set<decltype(HWY_STATIC_DISPATCH(function)(""))>( \
        HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), HWY_STATIC_DISPATCH(function))
