#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hugrun {

struct ProcessResult {
    bool succeeded = false;
    std::string output;
    std::string errors;
    bool ran_out_of_time = false;
};

/// Runs `command[0]`, found on the PATH, with no shell. Nothing if it cannot be started. Unless `cpu_seconds`
/// is 0, it is stopped once it has used that much processor time.
std::optional<ProcessResult> run_process(const std::vector<std::string>& command, std::string_view input = {},
                                         unsigned cpu_seconds = 0);

}  // namespace hugrun
