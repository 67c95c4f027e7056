#pragma once

#include <span>
#include <string_view>

namespace hugrun {

/// A file that the build embeds; `cmake/Embed.cmake` defines the functions that return them.
struct EmbeddedFile {
    std::string_view name;
    std::string_view text;
};

}  // namespace hugrun
