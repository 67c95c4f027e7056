#pragma once

#include <span>
#include <vector>

#include "runtime/lanes/lanes.hpp"

namespace hugrun::vm {

/// Holds the blocks of words that a group's lists and closures are made of. Such values may be copied and
/// dropped freely, so nothing says when a block is last used, and blocks are garbage collected.
///
/// Words have no types here, so the collector is conservative: any word that looks like a block's handle
/// keeps that block. A handle is a tag that numbers seldom have, a count for its owner to use, and an
/// index.
class Store {
  public:
    static constexpr unsigned kIndexBits = 26;
    static constexpr unsigned kCountBits = 28;
    static constexpr Word kLargestCount = (Word{1} << kCountBits) - 1;

    static constexpr Word count_of(Word handle) { return handle >> kIndexBits & kLargestCount; }
    static constexpr Word with_count(Word handle, Word count) {
        return (handle & ~(kLargestCount << kIndexBits)) | count << kIndexBits;
    }

    explicit Store(const lanes::Lanes& lanes) : lanes_(lanes) {}

    /// Frees every block, for a new group.
    void clear();
    /// Returns the handle of a new block of zeros, with a count of 0. No handle is 0, and no block ever
    /// moves.
    Word allocate(std::size_t size);
    Word* words(Word handle) { return blocks_[handle & kIndexMask].data(); }

    bool is_collection_due() const { return bytes_ > next_collection_; }
    /// A collection calls this for every place that may hold a handle, and then `sweep`.
    void mark(const lanes::Cells& cells);
    /// Frees the blocks that were not reached. Throws `Panic` if too many were.
    void sweep();

  private:
    static constexpr Word kIndexMask = (Word{1} << kIndexBits) - 1;
    static constexpr std::size_t kLeastGarbage = std::size_t{1} << 18;

    void mark(std::span<const Word> words);

    const lanes::Lanes& lanes_;
    /// A free block is empty.
    std::vector<std::vector<Word>> blocks_;
    std::vector<std::uint32_t> free_;
    std::size_t bytes_ = 0;
    std::size_t next_collection_ = kLeastGarbage;

    std::vector<bool> is_marked_;
    std::vector<std::uint32_t> unscanned_;
    std::size_t scanned_words_ = 0;
};

}  // namespace hugrun::vm
