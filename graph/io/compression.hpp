#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hugrun {

/// Decompresses zstd frames, or throws `Error`, at the latest when the result passes `limit` bytes.
std::string decompress(std::string_view compressed, std::uint64_t limit);

}  // namespace hugrun
