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
};

/// Runs `command[0]`, found on the PATH, with no shell. Nothing if it cannot be started.
std::optional<ProcessResult> run_process(const std::vector<std::string>& command,
                                         std::string_view input = {});

}  // namespace hugrun
