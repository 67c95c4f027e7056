#pragma once

#include "hugrun/runtime/device.hpp"
#include "runtime/gpu/effects.hpp"
#include "runtime/gpu/plan.hpp"

namespace hugrun::gpu {

/// An allocation that kernels can reach. It is aligned to 256 bytes, and starts with any contents.
struct Memory {
    virtual ~Memory() = default;

    /// Copies the bytes to the start of the allocation, and returns when they are there.
    virtual void upload(std::string_view bytes) { bytes.copy(on_host, bytes.size()); }

    /// Kernels reach the memory at this address.
    Word address = 0;
    /// The host reaches mapped memory here. It is null for other memory.
    char* on_host = nullptr;
};

/// Launches that run in order, and apart from those of any other queue. One thread uses it at a time.
class Queue {
  public:
    virtual ~Queue() = default;

    /// Runs the kernel of one of the plan's launches. The parameter is copied.
    virtual void launch(std::size_t kernel, const LaunchShape& shape, void* parameter) = 0;
    /// Throws `Error` if a kernel has faulted.
    virtual bool is_idle() const { return true; }
    /// Gives up on the kernel that is running.
    virtual void abandon() const {}
};

/// A plan's kernels, loaded. It is thread-safe, and must outlive its memory and queues.
class Kernels {
  public:
    virtual ~Kernels() = default;

    /// Returns the size of the module's `HUGRUN_STATE`.
    virtual std::size_t state_size() const = 0;
    /// Returns whether the processor ends any kernel that runs for seconds, as a card with a display does.
    virtual bool has_watchdog() const { return false; }
    /// Mapped memory is the host's, which can use it while kernels do.
    virtual std::unique_ptr<Memory> allocate(std::size_t size, bool is_mapped) const = 0;
    virtual std::unique_ptr<Queue> make_queue(const StopFlag& stop) const = 0;

    /// What the kernels may do outside their lanes' memory.
    Effects effects = {.calls_out = true};
};

/// Compiles modules for one kind of processor, and loads them.
class BackEnd {
  public:
    virtual ~BackEnd() = default;

    /// Whether a launch runs on after it has been made. Only then can a kernel be resident.
    virtual bool is_asynchronous() const = 0;
    /// The most dynamic shared memory that a block can have.
    virtual std::size_t most_shared_bytes() const = 0;
    /// Loads the launches that are not on the CPU. The result may outlive the back end and the plan.
    virtual std::unique_ptr<const Kernels> load(const Plan& plan) const = 0;
};

std::unique_ptr<BackEnd> host_back_end();
/// Throws `Error` with `Code::DeviceUnavailable` if there is no driver, no such card or no NVRTC.
std::unique_ptr<BackEnd> cuda_back_end(Device device = Device::Cuda);

/// The launches that are on the CPU, whichever back end has the others.
std::unique_ptr<const Kernels> load_cpu_kernels(const Plan& plan);

/// The plan's device code as a cubin for `sm_ARCHITECTURE`; from the cache where it can be.
std::string compile_for_cuda(const Plan& plan, int architecture);

}  // namespace hugrun::gpu
