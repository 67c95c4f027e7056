#pragma once

#include <string>

namespace hugrun {

/// A finding of `hugrun doctor` says whether one back end, or something that it needs, works on this machine.
struct Finding {
    std::string subject;
    bool works;
    /// This says what was found, or else why it does not work.
    std::string detail;

    friend bool operator==(const Finding&, const Finding&) = default;
};

}  // namespace hugrun
