// runtime/cuda: the only code that calls NVIDIA's driver, NVRTC and nvJitLink.
//
// All three are loaded at run time (library.hpp), so one binary works with or without them. Start with
// `Device` and `Stream` below. card.hpp describes a GPU without creating a context, nvrtc.hpp and
// jit_link.hpp compile code, and fallbacks.hpp records why work went to the host instead.
//
// To call another function of the driver, add its row to driver.hpp, wrap it here, and add it to the stand-in
// for the driver in tests/runtime/cuda/stand_in.

#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hugrun/extension/error.hpp"
#include "runtime/cuda/card.hpp"

/// The one layer over the driver. A call that fails throws `Error`, naming the call and the driver's reason.
/// Each object releases what it holds, on any thread, and must go before its `Device` does.
///
/// The card's context is current only during each call of this layer, so the thread's own context is the
/// same before and after, whatever happens. In a forked child every call throws, and nothing is released.
///
/// After a kernel's fault CUDA cannot be used again until the process restarts, and a card cannot be used
/// while a kernel hangs on it. The first such cause is kept, and every later failure gives it as its reason.
namespace hugrun::cuda {

/// Runs a clean-up when it is destroyed. As a member, it also covers a constructor that fails halfway.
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

struct Kernel {
    void* function = nullptr;
    /// Names the kernel in messages.
    std::string label;
    /// Ends the message about a fault of this kernel, if it is not empty.
    std::string advice = {};
};

/// A GPU that NVRTC can compile for, through its primary context, which other libraries in the process share.
class Device {
  public:
    /// Makes the device's context current on this thread while it lasts.
    class Current {
      public:
        explicit Current(const Device& device, const Kernel* running = nullptr);
        Current(const Current&) = delete;
        Current& operator=(const Current&) = delete;
        ~Current();

      private:
        const Driver& driver_;
    };

    /// Throws `Error` with `Code::DeviceUnavailable` if the card cannot serve, and with
    /// `Code::DeviceFailure` after a fault or a hang.
    explicit Device(unsigned card = 0);

    const Card& card() const { return card_; }
    const Driver& driver() const { return card_.driver(); }
    /// Returns the architecture to compile for: 90 for sm_90.
    int architecture() const { return architecture_; }

    struct MemorySize {
        std::size_t free = 0;
        std::size_t total = 0;
    };
    MemorySize memory() const;
    /// Returns how many threads the card can hold at once. The driver reserves a stack for each.
    std::size_t resident_threads() const;

    /// Throws if no work can be started: in a forked child, after a fault, or while a kernel hangs.
    void require_usable() const;

    /// Throws unless a call has succeeded: with `Code::OutOfMemory` if that was the cause. `running` is the
    /// kernel that a fault would be due to.
    void check(int result, const char* call, const Kernel* running = nullptr) const {
        if (result != kSuccess) fail_with(result, call, running);
    }
    /// Arms `release` to run `action` in this context. A failure then has no one to go to, and is ignored.
    /// Nothing is released behind a kernel that hangs, since that would wait for it.
    void on_release(Release& release, std::function<void(const Driver&)> action) const;
    bool may_release() const;
    /// Records that a kernel on this stream has been given up, and may never end.
    void note_hang(void* stream, const Kernel& kernel) const;

  private:
    [[noreturn]] void fail_with(int result, const char* call, const Kernel* running) const;

    Card card_;
    int architecture_;
    void* context_ = nullptr;
    Release release_;
};

/// Throws `Error` with `Code::LimitExceeded` if the kernel of this label wants more of something than a GPU
/// allows.
void require_within(const std::string& label, std::int64_t wanted, std::int64_t most, std::string_view what);

/// Holds device code that has been loaded onto a card.
class Cubin {
  public:
    Cubin(const Device& device, const std::string& image);

    Kernel kernel(const std::string& name, std::string label) const;
    /// Returns the bytes of stack that a thread of the kernel needs, leaving out any recursion.
    std::size_t fixed_stack_bytes(const Kernel& kernel) const;
    /// Throws unless the device can run blocks of the kernel that are so large, `min_blocks` at once on a
    /// multiprocessor. Opts in to more than 48 KB of shared memory.
    void prepare(const Kernel& kernel, unsigned threads, unsigned shared_bytes, unsigned min_blocks) const;
    void read_global(const char* name, void* to, std::size_t size) const;

  private:
    int attribute(const Kernel& kernel, int attribute) const;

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

/// Runs its launches and copies in order, and never waits on other streams. It finishes its work before it
/// goes.
class Stream {
  public:
    explicit Stream(const Device& device);
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    ~Stream();

    using Extent = std::array<unsigned, 3>;

    /// The kernel has one parameter, and must outlive the stream.
    void launch(const Kernel& kernel, Extent grid, Extent block, unsigned shared_bytes, void* parameter);
    /// These two return when the copy is complete.
    void upload(Address to, const void* from, std::size_t size);
    void download(void* to, Address from, std::size_t size);
    /// Returns at once, as a rule. The driver may read the bytes later, so the stream keeps them until then.
    void enqueue_upload(Address to, std::vector<char> bytes);
    void clear(Address address, std::size_t size);
    /// These two throw if a kernel has faulted.
    void finish();
    bool is_idle() const;
    /// Gives up on a kernel that hangs, which nothing but the end of the process can stop.
    void abandon() const;

  private:
    void start_upload(Address to, const void* from, std::size_t size);

    const Device& device_;
    void* stream_ = nullptr;
    const Kernel* latest_ = nullptr;
    /// The sources of the uploads since the stream was last finished, and their total size.
    std::vector<std::vector<char>> sources_;
    std::size_t source_bytes_ = 0;
    Release release_;
};

}  // namespace hugrun::cuda
