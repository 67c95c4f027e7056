#include "runtime/lanes/block.hpp"

#include <bit>
#include <memory>
#include <new>

namespace hugrun::lanes {
namespace {

constexpr std::align_val_t kAlignment{alignof(Block::Header)};

std::size_t bytes_of(unsigned size_class) { return sizeof(Block::Header) + (sizeof(Word) << size_class); }

}  // namespace

void Block::recycle(Header* header) noexcept {
    std::destroy_n(reinterpret_cast<Block*>(header + 1), std::exchange(header->rows, 0));
    header->next_free = std::exchange(header->pool->free_[header->size_class], header);
}

Block Pool::take(std::size_t words) {
    const auto size_class = static_cast<std::uint8_t>(std::bit_width(words - 1));
    Block::Header* header = free_[size_class];
    if (header != nullptr) {
        free_[size_class] = header->next_free;
        // Blocks that held an earlier group's outputs have left the cache.
        __builtin_prefetch(header->next_free, 1);
    } else {
        const std::size_t bytes = bytes_of(size_class);
        if (bytes_ + bytes > kMostBytes) trim();
        if (bytes_ + bytes > kMostBytes && words > 1) throw TooWide();
        header =
            new (::operator new(bytes, kAlignment)) Block::Header{.pool = this, .size_class = size_class};
        bytes_ += bytes;
    }
    header->references = 1;
    return Block(header);
}

void Pool::trim() {
    for (Block::Header*& header : free_) {
        while (header != nullptr) {
            bytes_ -= bytes_of(header->size_class);
            ::operator delete(std::exchange(header, header->next_free), kAlignment);
        }
    }
}

}  // namespace hugrun::lanes
