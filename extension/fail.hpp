#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "hugrun/extension/error.hpp"

namespace hugrun {

[[noreturn]] void fail_with(Code code, fmt::string_view format, fmt::format_args arguments);

/// Throws an `Error` with a formatted message.
template <class... Arguments>
[[noreturn]] void fail(Code code, fmt::format_string<const Arguments&...> format,
                       const Arguments&... arguments) {
    fail_with(code, format, fmt::make_format_args(arguments...));
}

/// Text from a file, made safe for a one-line message: control characters escaped, length capped.
std::string printable(std::string_view text);

/// "1 input", "2 inputs".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace hugrun
