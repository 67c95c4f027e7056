#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>

namespace hugrun {

/// "1, 2, 3". `fmt::join` would make the command load shared libraries; see cli/own_fmt.cpp.
template <class Range, class Show = std::identity>
std::string with_commas(const Range& items, Show show = {}) {
    std::string text;
    for (const char* comma = ""; const auto& item : items) {
        text += fmt::format("{}{}", comma, std::invoke(show, item));
        comma = ", ";
    }
    return text;
}

}  // namespace hugrun
