#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace hugrun::cli {

/// Says when a run should stop early: at Ctrl-C, or when its time is up. A second Ctrl-C ends the process.
class StopCondition {
  public:
    /// `timeout` is in seconds, or empty for none. Throws `WrongUsage` if it is not a positive number.
    explicit StopCondition(const std::string& timeout);

    /// The clock starts here, and Ctrl-C is caught from here on.
    void arm();
    /// Nothing while the run may go on.
    std::optional<std::string> reason() const;

  private:
    std::optional<double> seconds_;
    std::chrono::steady_clock::time_point start_;
};

}  // namespace hugrun::cli
