#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace hugrun {

struct Decompressed {
    std::string_view view() const { return {bytes.get(), size}; }

    std::unique_ptr<char[]> bytes;
    std::size_t size = 0;
};

/// Decompresses zstd frames, or throws `Error`. A result past `limit` bytes is refused and never held.
Decompressed decompress(std::string_view compressed, std::uint64_t limit);

/// One zstd frame, with a checksum.
std::string compress(std::string_view bytes);

}  // namespace hugrun
