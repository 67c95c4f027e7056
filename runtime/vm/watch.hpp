#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace hugrun::vm {

/// Calls `look` every few milliseconds, on a thread of its own, for as long as it exists.
class Watch {
  public:
    explicit Watch(std::function<void()> look)
        : thread_([this, look = std::move(look)](const std::stop_token& stop) {
              std::unique_lock lock(mutex_);
              while (!wake_.wait_for(lock, stop, std::chrono::milliseconds(5),
                                     [&] { return stop.stop_requested(); }))
                  look();
          }) {}

  private:
    std::mutex mutex_;
    std::condition_variable_any wake_;
    std::jthread thread_;
};

}  // namespace hugrun::vm
