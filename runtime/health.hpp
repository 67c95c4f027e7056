#pragma once

#include <string>
#include <vector>

namespace hugrun {

/// Whether one back end, or something that it needs, works on this machine.
struct Finding {
    std::string subject;
    bool works;
    /// What was found, or else the reason.
    std::string detail;
};

/// Tries each in earnest: it compiles code, and starts CUDA.
std::vector<Finding> examine_back_ends();

}  // namespace hugrun
