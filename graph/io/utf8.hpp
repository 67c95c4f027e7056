#pragma once

#include <string_view>

namespace hugrun {

/// The length of the longest start of `bytes` that is UTF-8.
std::size_t utf8_extent(std::string_view bytes);

inline bool is_utf8(std::string_view bytes) { return utf8_extent(bytes) == bytes.size(); }

}  // namespace hugrun
