#include "cli/stop.hpp"

#include <atomic>
#include <charconv>
#include <csignal>

#include "cli/command.hpp"
#include "extension/fail.hpp"

namespace hugrun::cli {
namespace {

std::atomic<bool> interrupted = false;

}  // namespace

StopCondition::StopCondition(const std::string& timeout) {
    if (timeout.empty()) return;
    double seconds = 0;
    const char* const end = timeout.data() + timeout.size();
    if (std::from_chars(timeout.data(), end, seconds).ptr != end || !(seconds > 0)) {
        throw WrongUsage(
            fmt::format("--timeout takes a positive number of seconds, found '{}'", printable(timeout)));
    }
    seconds_ = seconds;
}

void StopCondition::arm() {
    start_ = std::chrono::steady_clock::now();
    struct sigaction action = {};
    action.sa_handler = [](int) { interrupted = true; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
}

std::optional<std::string> StopCondition::reason() const {
    if (interrupted) return "interrupted";
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
    if (seconds_ && elapsed.count() >= *seconds_) return fmt::format("timed out at {} s", *seconds_);
    return std::nullopt;
}

}  // namespace hugrun::cli
