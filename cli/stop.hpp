#pragma once

#include <atomic>
#include <optional>
#include <string>

namespace hugrun::cli {

/// Stops a run early: at Ctrl-C, or when its time is up. A second Ctrl-C ends the process.
class StopCondition {
  public:
    /// With no `seconds`, only Ctrl-C stops the run.
    explicit StopCondition(std::optional<double> seconds) : seconds_(seconds) {}

    /// Starts the clock and catches Ctrl-C. Returns the flag that either will set.
    std::atomic<bool>& arm() const;
    /// Says which of the two stopped the run, once one has.
    std::string reason() const;

  private:
    std::optional<double> seconds_;
};

}  // namespace hugrun::cli
