#include "runtime/cuda/device.hpp"

#include <vector>

#include "extension/fail.hpp"
#include "runtime/cuda/library.hpp"

namespace hugrun::cuda {

Driver::Driver() {
    const Library library("the CUDA driver", std::vector<std::string>{"libcuda.so.1"});
#define HUGRUN_ROW(symbol, parameters) library.bind(symbol, #symbol);
    HUGRUN_DRIVER_CALLS(HUGRUN_ROW)
#undef HUGRUN_ROW
}

Device::Device() {
    constexpr Code kCode = Code::DeviceUnavailable;
    check(driver_.cuInit(0), "cuInit", kCode);
    int device = 0;
    check(driver_.cuDeviceGet(&device, 0), "cuDeviceGet", kCode);
    for (const int attribute : {kComputeCapabilityMajor, kComputeCapabilityMinor}) {
        int digit = 0;
        check(driver_.cuDeviceGetAttribute(&digit, attribute, device), "cuDeviceGetAttribute", kCode);
        architecture_ = 10 * architecture_ + digit;
    }
    check(driver_.cuDevicePrimaryCtxRetain(&context_, device), "cuDevicePrimaryCtxRetain", kCode);
    release_.action = [this, device] { driver_.cuDevicePrimaryCtxRelease_v2(device); };
}

void Device::fail_with(int result, const char* call, Code code) const {
    const char* name = nullptr;
    const char* text = nullptr;
    driver_.cuGetErrorName(result, &name);
    driver_.cuGetErrorString(result, &text);
    if (name == nullptr || text == nullptr) fail(code, "{} gave CUDA error {}", call, result);
    fail(code, "{} gave {} ({})", call, name, text);
}

void Device::on_release(Release& release, std::function<void(const Driver&)> action) const {
    release.action = [this, action = std::move(action)] {
        driver_.cuCtxSetCurrent(context_);
        action(driver_);
    };
}

Cubin::Cubin(const Device& device, const std::string& image) : device_(device) {
    device.bind();
    device.check(device.driver().cuModuleLoadData(&module_, image.data()), "cuModuleLoadData");
    device.on_release(release_, [this](const Driver& driver) { driver.cuModuleUnload(module_); });
}

Kernel Cubin::kernel(const std::string& name) const {
    Kernel kernel;
    device_.check(device_.driver().cuModuleGetFunction(&kernel.function, module_, name.c_str()),
                  "cuModuleGetFunction");
    return kernel;
}

void Cubin::read_global(const char* name, void* to, std::size_t size) const {
    Address address = 0;
    device_.check(device_.driver().cuModuleGetGlobal_v2(&address, nullptr, module_, name),
                  "cuModuleGetGlobal");
    device_.check(device_.driver().cuMemcpyDtoH_v2(to, address, size), "cuMemcpyDtoH");
}

DeviceMemory::DeviceMemory(const Device& device, std::size_t size) {
    device.bind();
    device.check(device.driver().cuMemAlloc_v2(&address_, size), "cuMemAlloc");
    device.on_release(release_, [this](const Driver& driver) { driver.cuMemFree_v2(address_); });
}

MappedMemory::MappedMemory(const Device& device, std::size_t size) {
    device.bind();
    device.check(device.driver().cuMemHostAlloc(&data_, size, kHostAllocDeviceMap), "cuMemHostAlloc");
    device.on_release(release_, [this](const Driver& driver) { driver.cuMemFreeHost(data_); });
    device.check(device.driver().cuMemHostGetDevicePointer_v2(&address_, data_, 0),
                 "cuMemHostGetDevicePointer");
}

Stream::Stream(const Device& device) : device_(device) {
    device.bind();
    device.check(device.driver().cuStreamCreate(&stream_, kStreamNonBlocking), "cuStreamCreate");
    device.on_release(release_, [this](const Driver& driver) {
        driver.cuStreamSynchronize(stream_);
        driver.cuStreamDestroy_v2(stream_);
    });
}

void Stream::launch(Kernel kernel, void* parameter) const {
    device_.check(
        device_.driver().cuLaunchKernel(kernel.function, 1, 1, 1, 1, 1, 1, 0, stream_, &parameter, nullptr),
        "cuLaunchKernel");
}

bool Stream::is_idle() const {
    const int result = device_.driver().cuStreamQuery(stream_);
    if (result != kNotReady) device_.check(result, "cuStreamQuery");
    return result == kSuccess;
}

}  // namespace hugrun::cuda
