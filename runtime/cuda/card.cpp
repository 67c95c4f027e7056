#include "runtime/cuda/card.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "extension/fail.hpp"
#include "runtime/cuda/fallbacks.hpp"
#include "runtime/cuda/library.hpp"
#include "runtime/cuda/nvrtc.hpp"

namespace hugrun::cuda {
namespace {

/// hugrun's kernels take `__grid_constant__` parameters, which older cards lack.
constexpr int kOldestArchitecture = 70;
constexpr int kOldestInToolkit13 = 75;
/// Versions are in the form that cuDriverGetVersion gives. A driver runs the cubins of every toolkit of its
/// own major version.
constexpr int kOldestDriver = 12'000;

constexpr const char* kForkAdvice = "start child processes with the method `spawn` instead";

std::atomic<bool> has_forked = false;

std::string driver_name(int version) {
    return fmt::format("the driver is for CUDA {}.{}", version / 1000, version % 1000 / 10);
}

void start(const Driver& driver) {
    const int result = driver.cuInit(0);
    if (result == kSuccess) {
        [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { has_forked = true; });
        return;
    }
    const std::string cause = driver.describe(result, "cuInit");
    if (result == kNoDevice) throw NoGpu(cause);
    if (result == kStubLibrary)
        fail(Code::DeviceUnavailable, "libcuda.so.1 is the toolkit's stub, and not a driver: {}", cause);
    // This is how the driver answers a child of a process in which another library had started CUDA.
    if (result == kNotInitialised) {
        fail(Code::DeviceUnavailable, "{}; if this process was forked from one that had used CUDA, {}", cause,
             kForkAdvice);
    }
    fail(Code::DeviceUnavailable, "{}", cause);
}

}  // namespace

bool is_forked() { return has_forked.load(std::memory_order_relaxed); }

void refuse_if_forked() {
    if (!is_forked()) return;
    fail(Code::DeviceUnavailable,
         "CUDA cannot be used in a process that was forked from one that had used it; {}", kForkAdvice);
}

Card::Card(unsigned number) : number_(number) {
    refuse_if_forked();
    start(driver_);
    check(driver_.cuDriverGetVersion(&driver_version_), "cuDriverGetVersion");
    int count = 0;
    check(driver_.cuDeviceGetCount(&count), "cuDeviceGetCount");
    if (count == 0) throw NoGpu("the CUDA driver sees no card");
    count_ = count;
    if (number >= count_) {
        fail(Code::DeviceUnavailable, "there is no card {}: the CUDA driver sees {}, numbered from 0", number,
             counted(count_, "card"));
    }
    check(driver_.cuDeviceGet(&handle_, static_cast<int>(number)), "cuDeviceGet");
    architecture_ = 10 * attribute(kComputeCapabilityMajor);
    architecture_ += attribute(kComputeCapabilityMinor);
}

void Card::check(int result, const char* call) const {
    if (result != kSuccess) fail(Code::DeviceUnavailable, "{}", driver_.describe(result, call));
}

int Card::attribute(int attribute) const {
    refuse_if_forked();
    int value = 0;
    check(driver_.cuDeviceGetAttribute(&value, attribute, handle_), "cuDeviceGetAttribute");
    return value;
}

std::string Card::description() const {
    std::array<char, 256> name = {};
    check(driver_.cuDeviceGetName(name.data(), name.size() - 1, handle_), "cuDeviceGetName");
    return fmt::format("card {} ({}, sm_{})", number_, printable(name.data()), architecture_);
}

int Card::target() const {
    if (driver_version_ < kOldestDriver)
        fail(Code::DeviceUnavailable, "{}, but 12.0 or later is needed", driver_name(driver_version_));
    const int target = target_for(architecture_, description());
    if (std::stoi(nvrtc_version()) > driver_version_ / 1000) {
        fail(Code::DeviceUnavailable, "{}, and cannot load what NVRTC {} compiles; update the driver, or {}",
             driver_name(driver_version_), nvrtc_version(), how_to_install(driver_version_ / 1000));
    }
    return target;
}

int target_for(int architecture, const std::string& subject) {
    if (architecture < kOldestArchitecture)
        fail(Code::DeviceUnavailable, "{} is too old: hugrun needs sm_{} or later", subject,
             kOldestArchitecture);
    if (architecture < kOldestInToolkit13) Library::prefer_toolkit_12();
    const std::vector<int> known = nvrtc_architectures();
    // A cubin also runs on the later cards of its own major version.
    int target = 0;
    for (const int each : known) {
        if (each / 10 == architecture / 10 && each <= architecture) target = std::max(target, each);
    }
    if (target != 0) return target;
    if (architecture < kOldestInToolkit13) {
        fail(Code::DeviceUnavailable, "{} is too old for NVRTC {}; {}", subject, nvrtc_version(),
             how_to_install(12));
    }
    fail(Code::DeviceUnavailable,
         "{} is unknown to NVRTC {}, whose newest is sm_{}; install a newer CUDA Toolkit", subject,
         nvrtc_version(), std::ranges::max(known));
}

}  // namespace hugrun::cuda
