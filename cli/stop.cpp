#include "cli/stop.hpp"

#include <sys/time.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "extension/fail.hpp"

namespace hugrun::cli {
namespace {

std::atomic<bool> stopped = false;
std::atomic<int> caught = 0;

}  // namespace

std::atomic<bool>& StopCondition::arm() const {
    struct sigaction action = {};
    action.sa_handler = [](int signal) {
        caught = signal;
        stopped = true;
    };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
    if (seconds_) {
        sigaction(SIGALRM, &action, nullptr);
        const auto microseconds = static_cast<long>(std::ceil(std::min(*seconds_, 1e9) * 1e6));
        const itimerval timer = {.it_value = {microseconds / 1'000'000, microseconds % 1'000'000}};
        setitimer(ITIMER_REAL, &timer, nullptr);
    }
    return stopped;
}

std::string StopCondition::reason() const {
    return caught == SIGALRM ? fmt::format("timed out at {} s", *seconds_) : "interrupted";
}

}  // namespace hugrun::cli
