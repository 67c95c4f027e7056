#pragma once

#include <atomic>
#include <optional>
#include <string>

namespace hugrun::cli {

/// Stops a run early: at Ctrl-C, or when its time is up. A second Ctrl-C ends the process.
class StopCondition {
  public:
    /// `timeout` is in seconds, or empty for none. Throws `WrongUsage` if it is not a positive number.
    explicit StopCondition(const std::string& timeout);

    /// Starts the clock and catches Ctrl-C. Returns the flag that either will set.
    std::atomic<bool>& arm() const;
    /// Once one has.
    std::string reason() const;

  private:
    std::optional<double> seconds_;
};

}  // namespace hugrun::cli
