#include "extension/fail.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/nvrtc.hpp"
#include "runtime/gpu/back_end.hpp"
#include "runtime/gpu/cache.hpp"
#include "runtime/gpu/lane_by_lane.hpp"
#include "runtime/gpu/protocol.hpp"

namespace hugrun::gpu {
namespace {

class CudaSession : public OneLane {
  public:
    CudaSession(const cuda::Device& device, std::span<const cuda::Kernel> kernels, std::size_t state_size)
        : device_(device),
          kernels_(kernels),
          state_(device, state_size),
          mailbox_(device, CallPacket::kMailboxWords * sizeof(Word)),
          stream_(device),
          packet_(state_.address(), static_cast<Word*>(mailbox_.data()), mailbox_.device_address()) {}

    void call(std::size_t function, std::span<const Word> arguments) override {
        // Between shots, the user's code may have made another CUDA context current on this thread.
        if (packet_.is_first()) device_.bind();
        stream_.launch(kernels_[function], packet_.next(arguments));
    }

    /// Polling the mailbox saves the 2 µs of a synchronisation. A kernel that faults never answers, so now
    /// and then the stream is asked too, though not so soon as to slow a short call.
    void wait(std::span<Word> results) override {
        constexpr int kPollsPerQuery = 1 << 16;
        while (true) {
            for (int poll = 0; poll < kPollsPerQuery; ++poll) {
                if (packet_.receive(results)) return;
            }
            if (stream_.is_idle() && !packet_.receive(results))
                fail(Code::DeviceFailure, "the kernel ended without a result");
        }
    }

    /// An abandoned call needs no waiting for: the next one follows it on the stream, with a new number.
    void reset() noexcept override { packet_.forget_state(); }

  private:
    const cuda::Device& device_;
    std::span<const cuda::Kernel> kernels_;
    cuda::DeviceMemory state_;
    cuda::MappedMemory mailbox_;
    cuda::Stream stream_;  // After the memory, so that it drains before that is freed.
    CallPacket packet_;
};

class CudaModule : public Module {
  public:
    CudaModule(std::shared_ptr<const cuda::Device> device, const Unit& unit)
        : device_(std::move(device)), code_(*device_, compile_for_cuda(unit, device_->architecture())) {
        code_.read_global("hugrun_state_size", &state_size_, sizeof state_size_);
        for (std::size_t i = 0; i < unit.functions().size(); ++i)
            kernels_.push_back(code_.kernel(Unit::kernel_name(i)));
    }

    std::unique_ptr<Session> open(const StopFlag&) const override {
        return lane_by_lane(
            [this] { return std::make_unique<CudaSession>(*device_, kernels_, state_size_); });
    }
    std::size_t most_lanes() const override { return 256; }

  private:
    std::shared_ptr<const cuda::Device> device_;
    cuda::Cubin code_;
    Word state_size_ = 0;
    std::vector<cuda::Kernel> kernels_;
};

class CudaBackEnd : public BackEnd {
  public:
    CudaBackEnd() { cuda::nvrtc_version(); }

    std::unique_ptr<const Module> load(const Unit& unit) const override {
        return std::make_unique<CudaModule>(device_, unit);
    }

  private:
    std::shared_ptr<const cuda::Device> device_ = std::make_shared<cuda::Device>();
};

}  // namespace

std::string compile_for_cuda(const Unit& unit, int architecture) {
    // With no contraction, arithmetic comes out as it does on the host.
    const std::vector<std::string> options = {fmt::format("--gpu-architecture=sm_{}", architecture),
                                              "--std=c++17", "--fmad=false", "--disable-warnings"};
    // NVRTC has no standard headers. The prelude and NVRTC's built-ins have what modules want from these.
    const std::vector<std::string> empty_headers = {"stdint.h", "cstdint", "stddef.h",      "cstddef",
                                                    "math.h",   "cmath",   "stdio.h",       "cstdio",
                                                    "string.h", "cstring", "cuda_runtime.h"};
    std::vector<std::string> settings = options;
    settings.insert(settings.end(), {cuda::nvrtc_version(), unit.file().folder});
    return cached_build(unit, settings, [&] {
        // The name tells NVRTC where to look for quoted includes.
        cuda::Compilation result =
            cuda::compile(unit.text(), unit.file().folder + "/module.cu", empty_headers, options);
        if (!result.cubin) unit.fail_to_compile(result.log);
        return std::move(*result.cubin);
    });
}

std::unique_ptr<BackEnd> cuda_back_end() { return std::make_unique<CudaBackEnd>(); }

}  // namespace hugrun::gpu
