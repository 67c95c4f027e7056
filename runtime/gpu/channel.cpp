#include "runtime/gpu/channel.hpp"

#include <thread>

#include "extension/fail.hpp"

namespace hugrun::gpu {

bool Channel::is_busy() {
    if (queue_->is_idle()) {
        deadline_.reset();
        return false;
    }
    if (stop_) {
        const auto now = std::chrono::steady_clock::now();
        if (!deadline_) deadline_ = now + std::chrono::milliseconds(kGraceMilliseconds);
        if (now > *deadline_) {
            queue_->abandon();
            fail(Code::DeviceFailure, "{}", kStillRunning);
        }
    }
    std::this_thread::yield();
    return true;
}

void Channel::fail_unanswered() { fail(Code::DeviceFailure, "the kernel ended without a result"); }

}  // namespace hugrun::gpu
