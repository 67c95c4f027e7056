#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "runtime/base/word.hpp"

/// The shots of a group are its *lanes*. This folder has sets of lanes, values that differ by lane, and
/// random draws for many lanes at once.
namespace hugrun::lanes {

/// Thrown when a group cannot go on at its width. Its shots are run again in narrower groups.
struct TooWide {
    /// No wider group can run the program, if the thrower knows that.
    std::uint32_t most_lanes = UINT32_MAX;
};

class Pool;

/// A shared run of words from a `Pool`. Its count is not atomic: a block stays on one thread.
class Block {
  public:
    struct alignas(64) Header {
        Pool* pool;
        Header* next_free;
        std::uint32_t references;
        std::uint8_t size_class;
        /// For a `Cell`: the block has a bit per lane, which picks one of `values`; or else a word per lane.
        bool is_binary;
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
        if (header_ != nullptr) release(std::exchange(header_, nullptr));
    }
    explicit operator bool() const { return header_ != nullptr; }
    friend bool operator==(const Block&, const Block&) = default;

    Header* operator->() const { return header_; }
    Word* data() const { return reinterpret_cast<Word*>(header_ + 1); }
    bool is_unique() const { return header_->references == 1; }

  private:
    static void release(Header* header) noexcept;

    Header* header_ = nullptr;
};

/// Recycles blocks, which it must outlive.
class Pool {
  public:
    static constexpr std::size_t kMostBytes = std::size_t{1} << 28;

    Pool() = default;
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;
    ~Pool() { trim(); }

    /// Its contents are arbitrary. Throws `TooWide` if a block of several words would pass `kMostBytes`.
    Block take(std::size_t words);

  private:
    friend class Block;

    void trim();

    std::array<Block::Header*, 32> free_ = {};  // By the logarithm of the size.
    std::size_t bytes_ = 0;
};

}  // namespace hugrun::lanes
