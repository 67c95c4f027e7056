#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace hugrun::fuzz {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
    return {reinterpret_cast<const char*>(data), size};
}

/// Reads a file, validates it and writes it as binary or as text. A refusal is fine, but this aborts if a
/// valid package cannot be written, if what was written cannot be read or is no longer valid, or if it
/// changes when it is written a second time.
void exercise(std::string_view file);

}  // namespace hugrun::fuzz
