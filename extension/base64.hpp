#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hugrun {

/// Returns nothing if the text is not standard base64.
std::optional<std::string> decode_base64(std::string_view text);
std::string encode_base64(std::string_view data);

}  // namespace hugrun
