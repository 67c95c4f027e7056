#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hugrun {

/// A JSON array of extension definitions, less those whose name and version are built in. It only scans the
/// text, and gives nothing for text that is not such an array, so that the parser can say what is wrong.
std::optional<std::string> without_built_in(std::string_view definitions);

}  // namespace hugrun
