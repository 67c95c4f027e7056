#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "hugrun/graph/detail/table.hpp"

namespace hugrun {

struct Decompressed {
    std::string_view view() const { return {bytes.get(), size}; }

    struct Free {
        /// This is a table's capacity, or 0 for plain memory.
        std::size_t capacity;
        void operator()(char* memory) const { detail::free_table(memory, capacity); }
    };

    std::unique_ptr<char, Free> bytes;
    std::size_t size = 0;
};

/// Decompresses zstd frames, or throws `Error`. A result past `limit` bytes is refused and never held.
Decompressed decompress(std::string_view compressed, std::uint64_t limit);

/// One zstd frame, with a checksum.
std::string compress(std::string_view bytes);

}  // namespace hugrun
