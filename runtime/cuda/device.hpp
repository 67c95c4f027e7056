#pragma once

#include <functional>
#include <string>

#include "hugrun/extension/error.hpp"
#include "runtime/cuda/driver.hpp"

/// The one layer over the driver. A call that fails throws `Error`, naming the call and the driver's reason.
/// Each object releases what it holds, on any thread, and must go before its `Device` does.
namespace hugrun::cuda {

/// Runs a clean-up when it goes. As a member, it also covers a constructor that fails halfway.
class Release {
  public:
    Release() = default;
    Release(const Release&) = delete;
    Release& operator=(const Release&) = delete;
    ~Release() {
        if (action) action();
    }

    std::function<void()> action;
};

/// The first GPU, through its primary context, which other libraries in the process share.
class Device {
  public:
    /// Throws with `Code::DeviceUnavailable`.
    Device();

    const Driver& driver() const { return driver_; }
    /// 90 for sm_90.
    int architecture() const { return architecture_; }
    /// Makes the context current on this thread.
    void bind() const { check(driver_.cuCtxSetCurrent(context_), "cuCtxSetCurrent"); }

    void check(int result, const char* call, Code code = Code::DeviceFailure) const {
        if (result != kSuccess) fail_with(result, call, code);
    }
    /// Arms `release` to run `action` in this context. A failure then has no one to go to, and is ignored.
    void on_release(Release& release, std::function<void(const Driver&)> action) const;

  private:
    [[noreturn]] void fail_with(int result, const char* call, Code code) const;

    Driver driver_;
    void* context_ = nullptr;
    int architecture_ = 0;
    Release release_;
};

struct Kernel {
    void* function = nullptr;
};

/// Device code, loaded.
class Cubin {
  public:
    Cubin(const Device& device, const std::string& image);

    Kernel kernel(const std::string& name) const;
    void read_global(const char* name, void* to, std::size_t size) const;

  private:
    const Device& device_;
    void* module_ = nullptr;
    Release release_;
};

class DeviceMemory {
  public:
    DeviceMemory(const Device& device, std::size_t size);

    Address address() const { return address_; }

  private:
    Address address_ = 0;
    Release release_;
};

/// Host memory that kernels can write while the host watches.
class MappedMemory {
  public:
    MappedMemory(const Device& device, std::size_t size);

    void* data() const { return data_; }
    Address device_address() const { return address_; }

  private:
    void* data_ = nullptr;
    Address address_ = 0;
    Release release_;
};

/// Never waits on other streams. It finishes its work before it goes.
class Stream {
  public:
    explicit Stream(const Device& device);

    /// One thread, with one parameter. The device must be bound.
    void launch(Kernel kernel, void* parameter) const;
    /// Throws if a kernel has faulted.
    bool is_idle() const;

  private:
    const Device& device_;
    void* stream_ = nullptr;
    Release release_;
};

}  // namespace hugrun::cuda
