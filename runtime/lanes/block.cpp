#include "runtime/lanes/block.hpp"

#include <bit>
#include <memory>
#include <new>

#include "hugrun/graph/detail/table.hpp"

namespace hugrun::lanes {
namespace {

constexpr std::align_val_t kAlignment{alignof(Block::Header)};
constexpr std::size_t kSlabBytes = std::size_t{2} << 20;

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
        header = allocate(size_class);
        bytes_ += bytes;
    }
    header->references = 1;
    return Block(header);
}

Block::Header* Pool::allocate(std::uint8_t size_class) {
    constexpr std::size_t kLargestInSlab = 8192;
    const std::size_t bytes = bytes_of(size_class);
    const std::size_t aligned =
        (bytes + sizeof(Block::Header) - 1) / sizeof(Block::Header) * sizeof(Block::Header);
    const bool is_in_slab = bytes <= kLargestInSlab && bytes_ >= kSlabBytes / 2 &&
                            (aligned <= left_in_slab_ || slab_count_ < slabs_.size());
    if (is_in_slab && aligned > left_in_slab_) {
        slabs_[slab_count_] = static_cast<std::byte*>(detail::allocate_table(kSlabBytes));
        ++slab_count_;
        left_in_slab_ = kSlabBytes;
    }
    void* const memory =
        is_in_slab ? slabs_[slab_count_ - 1] + (left_in_slab_ -= aligned) : ::operator new(bytes, kAlignment);
    return new (memory) Block::Header{.pool = this, .size_class = size_class, .is_in_slab = is_in_slab};
}

void Pool::trim() {
    for (Block::Header*& first : free_) {
        for (Block::Header** link = &first; *link != nullptr;) {
            if ((*link)->is_in_slab) {
                link = &(*link)->next_free;
                continue;
            }
            bytes_ -= bytes_of((*link)->size_class);
            ::operator delete(std::exchange(*link, (*link)->next_free), kAlignment);
        }
    }
}

Pool::~Pool() {
    trim();
    for (std::size_t i = 0; i < slab_count_; ++i) detail::free_table(slabs_[i], kSlabBytes);
}

}  // namespace hugrun::lanes
