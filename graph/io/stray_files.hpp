#pragma once

#include <string_view>

namespace hugrun {

/// Throws the `Error` for bytes that are no envelope, which says what they seem to be instead.
[[noreturn]] void reject_stray_file(std::string_view bytes);

}  // namespace hugrun
