// The CUDA back end, with the real NVRTC and nvJitLink, and the stand-in for the driver.

#include "tests/runtime/gpu/devices.hpp"

#include <filesystem>

#include "runtime/gpu/back_end.hpp"
#include "runtime/gpu/manifest/manifest.hpp"
#include "runtime/gpu/prelude/protocol.cuh"
#include "tests/runtime/cuda/stand_in/stand_in.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

/// A module with precompiled units has beside it one of the same functions that is all source.
StandIn::Twin twin_of(const GpuModuleNeed& need, bool resident) {
    std::vector<modules::Lookup> lookups;
    for (const GpuFunctionNeed& function : need.functions)
        lookups.push_back({function.key, function.signature});
    const std::string source = need.file + ".source.json";
    const gpu::Plan plan(gpu::Manifest(std::filesystem::exists(source) ? source : need.file), lookups,
                         resident);
    const std::shared_ptr<const gpu::Kernels> kernels = gpu::host_back_end()->load(plan);

    std::vector<std::size_t> words(plan.launches.size(), sizeof(protocol::Residence) / sizeof(Word));
    for (const gpu::Plan::Function& function : plan.functions) {
        for (const std::size_t launch : function.launches)
            words[launch] =
                2 + (function.record_words <= protocol::kMostInlineWords ? function.record_words : 1);
    }
    return {kernels->state_size(), words, [kernels](StandIn::Launch& launch) {
                static const StopFlag never = false;
                try {
                    kernels->make_queue(never)->launch(launch.kernel, {launch.grid, launch.block},
                                                       launch.parameter.data());
                } catch (const Error&) {
                    return false;
                }
                return true;
            }};
}

}  // namespace

std::vector<Device> devices() { return {Device::Cuda}; }

void expect_modules(std::span<const GpuModuleNeed> modules, bool resident) {
    stand_in().twins.clear();
    stand_in().failing_call = SIZE_MAX;
    stand_in().late_launches = StandIn().late_launches;
    const bool may_hang = !modules.empty() && modules[0].file.ends_with("faults.json");
    stand_in().pace = resident || may_hang ? StandIn::Pace::Concurrent : StandIn::Pace::Late;
    CAPTURE(stand_in().broken_rules);
    CHECK(stand_in().broken_rules.empty());
    try {
        for (const GpuModuleNeed& need : modules) stand_in().twins.push_back(twin_of(need, resident));
    } catch (const Error&) {
        // The test is of how NVRTC refuses the module.
    }
}

}  // namespace hugrun::test
