#pragma once

#include <fmt/core.h>

#include <string>

namespace hugrun {

/// "1, 2, 3". `fmt::join` would make the command load shared libraries; see cli/own_fmt.cpp.
template <class Range>
std::string with_commas(const Range& items) {
    std::string text;
    for (const char* comma = ""; const auto& item : items) {
        text += fmt::format("{}{}", comma, item);
        comma = ", ";
    }
    return text;
}

}  // namespace hugrun
