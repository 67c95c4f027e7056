#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>

namespace hugrun {

/// Returns the items with a separator between them.
template <class Range, class Show = std::identity>
std::string separated_by(std::string_view separator, const Range& items, Show show = {}) {
    std::string text;
    for (std::string_view before; const auto& item : items) {
        text += fmt::format("{}{}", before, std::invoke(show, item));
        before = separator;
    }
    return text;
}

/// Returns a list such as "1, 2, 3".
template <class Range, class Show = std::identity>
std::string with_commas(const Range& items, Show show = {}) {
    return separated_by(", ", items, show);
}

}  // namespace hugrun
