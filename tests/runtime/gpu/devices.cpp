// The host back end, and CUDA too where there is a GPU. With HUGRUN_NEED_GPU it is CUDA alone.

#include "tests/runtime/gpu/devices.hpp"

#include <cstdio>
#include <cstdlib>

#include "runtime/gpu/back_end.hpp"

namespace hugrun::test {

std::vector<Device> devices() {
    static const std::vector<Device> found = []() -> std::vector<Device> {
        if (std::getenv("HUGRUN_NEED_GPU") != nullptr) return {Device::Cuda};
        try {
            gpu::cuda_back_end();
        } catch (const Error& error) {
            std::printf("Nothing here runs on a GPU: %s\n", error.what());
            return {Device::Cpu};
        }
        return {Device::Cpu, Device::Cuda};
    }();
    return found;
}

void expect_modules(std::span<const GpuModuleNeed> /*modules*/, bool /*resident*/) {}

}  // namespace hugrun::test
