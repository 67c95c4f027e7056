#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace hugrun::fuzz {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
    return {reinterpret_cast<const char*>(data), size};
}

/// Reports a fault that no sanitizer would, and makes the fuzzer keep the input.
[[noreturn]] inline void found(std::string_view fault, const std::string& detail) {
    std::fprintf(stderr, "%s: %s\n", std::string(fault).c_str(), detail.c_str());
    std::abort();
}

/// Reads a file, validates it and writes it as binary or as text. A refusal is fine, but this aborts if a
/// valid package cannot be written, if what was written cannot be read or is no longer valid, or if it
/// changes when it is written a second time.
void exercise(std::string_view file);

}  // namespace hugrun::fuzz
