#include "runtime/gpu/cuda_module.hpp"

#include <mutex>

#include "extension/fail.hpp"
#include "runtime/cuda/card.hpp"
#include "runtime/cuda/fallbacks.hpp"

namespace hugrun::gpu {
namespace {

class CudaModule : public Module {
  public:
    CudaModule(std::unique_ptr<const Module> module, std::string path, Device device, LoadOnHost load_on_host)
        : on_cuda_(std::move(module)),
          path_(std::move(path)),
          device_(device),
          load_on_host_(device == Device::Auto ? std::move(load_on_host) : nullptr) {}

    std::unique_ptr<Session> open(const StopFlag& stop) const override;
    std::size_t most_lanes() const override { return on_cuda_->most_lanes(); }
    bool has_side_effects() const override { return on_cuda_->has_side_effects(); }

    const Module& on_cuda() const { return *on_cuda_; }
    bool may_fall_back() const { return load_on_host_ != nullptr; }

    const Module& fall_back(const Error& reason) const {
        const std::lock_guard lock(mutex_);
        if (!on_host_) on_host_ = load_on_host_(reason);
        cuda::note_fallback(device_, printable(path_) + " runs on the host back end", reason);
        return *on_host_;
    }

  private:
    std::unique_ptr<const Module> on_cuda_;
    std::string path_;
    Device device_;
    LoadOnHost load_on_host_;
    mutable std::mutex mutex_;
    mutable std::unique_ptr<const Module> on_host_;
};

class CudaSession : public Session {
  public:
    CudaSession(const CudaModule& module, const StopFlag& stop) : module_(module), stop_(stop) {
        try {
            session_ = module.on_cuda().open(stop);
        } catch (const Error& error) {
            if (!module.may_fall_back() || !cuda::is_cause_to_fall_back(error)) throw;
            move_to_host(error);
        }
    }
    CudaSession(const CudaSession&) = delete;
    CudaSession& operator=(const CudaSession&) = delete;
    ~CudaSession() override { close(); }

    void call(std::size_t function, Lanes lanes, std::span<const Word> arguments) override {
        const bool had_state = std::exchange(has_state_, true);
        if (is_on_cuda_) {
            try {
                cuda::refuse_if_forked();
                return session_->call(function, lanes, arguments);
            } catch (const Error& error) {
                // A kernel's fault is always reported, since the host might not notice it.
                const bool has_lost_card = cuda::is_forked() || error.code() == Code::OutOfMemory;
                if (!module_.may_fall_back() || had_state || !has_lost_card) throw;
                move_to_host(error);
            }
        }
        session_->call(function, lanes, arguments);
    }

    void wait(Lanes lanes, std::span<Word> results) override {
        if (is_on_cuda_) cuda::refuse_if_forked();
        session_->wait(lanes, results);
    }

    void reset(Lanes lanes) noexcept override { session_->reset(lanes); }
    void reset_all() noexcept override {
        session_->reset_all();
        has_state_ = false;
    }
    /// A fault on CUDA is final, so no lane is called again after one, and all may go together.
    std::optional<std::size_t> lanes_answered() const override {
        return is_on_cuda_ ? std::optional<std::size_t>(0) : session_->lanes_answered();
    }
    void keep_journal(modules::Journal* journal) override { session_->keep_journal(journal); }

  private:
    void move_to_host(const Error& reason) {
        std::unique_ptr<Session> on_host = module_.fall_back(reason).open(stop_);
        close();
        session_ = std::move(on_host);
        is_on_cuda_ = false;
    }

    /// Ending a session reads mapped memory, which a forked child no longer has. So a child lets it leak.
    void close() {
        Session* const session = session_.release();
        if (!is_on_cuda_ || !cuda::is_forked()) delete session;
    }

    const CudaModule& module_;
    const StopFlag& stop_;
    std::unique_ptr<Session> session_;
    bool is_on_cuda_ = true;
    /// Whether there has been a call since the last `reset_all`.
    bool has_state_ = false;
};

std::unique_ptr<Session> CudaModule::open(const StopFlag& stop) const {
    return std::make_unique<CudaSession>(*this, stop);
}

}  // namespace

std::unique_ptr<const Module> watch_cuda_module(std::unique_ptr<const Module> module, std::string path,
                                                Device device, LoadOnHost load_on_host) {
    return std::make_unique<CudaModule>(std::move(module), std::move(path), device, std::move(load_on_host));
}

}  // namespace hugrun::gpu
