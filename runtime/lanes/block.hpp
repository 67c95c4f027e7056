#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/base/word.hpp"

namespace hugrun::lanes {

/// Thrown when a group has too many lanes to go on, usually for lack of memory. Its shots are then run again
/// in smaller groups.
struct TooWide {
    /// The largest group that can run the program, if the thrower knows it.
    std::uint32_t most_lanes = UINT32_MAX;
};

class Pool;

/// A reference-counted array of words from a `Pool`. The count is not atomic, so a block must stay on one
/// thread.
class Block {
  public:
    struct alignas(64) Header {
        Pool* pool;
        Header* next_free;
        std::uint32_t references;
        std::uint8_t size_class;
        /// In a cell's column, true means that the block has a bit per lane, which picks one of `values`.
        bool is_binary;
        /// If this is not 0, the block is a cell's table, and starts with this many other blocks, which it
        /// owns.
        std::uint8_t rows;
        bool is_in_slab;
        std::array<Word, 2> values;
    };

    Block() = default;
    explicit Block(Header* header) : header_(header) {}
    Block(const Block& other) : header_(other.header_) {
        if (header_ != nullptr) ++header_->references;
    }
    Block(Block&& other) noexcept : header_(std::exchange(other.header_, nullptr)) {}
    Block& operator=(Block other) noexcept {
        std::swap(header_, other.header_);
        return *this;
    }
    ~Block() { reset(); }

    void reset() {
        if (header_ == nullptr) return;
        if (--header_->references == 0) recycle(header_);
        header_ = nullptr;
    }
    explicit operator bool() const { return header_ != nullptr; }
    friend bool operator==(const Block&, const Block&) = default;

    Header* operator->() const { return header_; }
    Word* data() const { return reinterpret_cast<Word*>(header_ + 1); }
    Block* rows() const { return reinterpret_cast<Block*>(header_ + 1); }
    bool is_unique() const { return header_->references == 1; }

  private:
    static void recycle(Header* header) noexcept;

    Header* header_ = nullptr;
};

/// Allocates blocks and reuses the released ones. It must outlive all of its blocks.
class Pool {
  public:
    static constexpr std::size_t kMostBytes = std::size_t{1} << 28;

    Pool() = default;
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool();

    /// Returns an uninitialised block. Throws `TooWide` if the pool would grow past `kMostBytes`, unless the
    /// block is of one word, as those of a single shot are.
    Block take(std::size_t words);

  private:
    friend class Block;

    Block::Header* allocate(std::uint8_t size_class);
    /// Gives the unused blocks back to the system, except for those in slabs.
    void trim();

    std::array<Block::Header*, 32> free_ = {};  // Lists of unused blocks, by the logarithm of the size.
    std::size_t bytes_ = 0;
    /// A pool that has grown cuts its small blocks from *slabs*, which are huge pages. Work on thousands of
    /// rows would otherwise spend a tenth of its time on looking up their pages.
    std::array<std::byte*, 16> slabs_ = {};
    std::size_t slab_count_ = 0;
    std::size_t left_in_slab_ = 0;
};

}  // namespace hugrun::lanes
