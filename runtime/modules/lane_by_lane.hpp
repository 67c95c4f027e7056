#pragma once

#include <functional>

#include "runtime/modules/module.hpp"

namespace hugrun::modules {

/// One lane of a `Session`, for a module that cannot take several at once.
class OneLane {
  public:
    virtual ~OneLane() = default;

    virtual void call(std::size_t function, std::span<const Word> arguments) = 0;
    virtual void wait(std::span<Word> results) = 0;
    virtual void reset() noexcept = 0;
};

/// Returns a session that opens each lane on first use, and calls the lanes in turn.
std::unique_ptr<Session> lane_by_lane(std::function<std::unique_ptr<OneLane>()> open);

}  // namespace hugrun::modules
