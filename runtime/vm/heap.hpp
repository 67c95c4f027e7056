#pragma once

#include <span>
#include <vector>

#include "runtime/vm/scalar.hpp"

namespace hugrun::vm {

/// A group's arrays. A handle is an offset and never a pointer, so a copy of the heap is a copy of them all.
/// Arrays are linear: each has one owner, is updated in place, and is freed by the op that consumes it.
class Heap {
  public:
    /// 8 GiB.
    static constexpr std::size_t kMostWords = std::size_t{1} << 30;

    /// An array's size is known from its type, and named by its index in `sizes`.
    explicit Heap(std::span<const std::uint32_t> sizes) : sizes_(sizes), free_(sizes.size(), kNone) {}

    /// All zeros. This may move `words()`.
    Word allocate(std::uint32_t size_index);
    void free(Word array, std::uint32_t size_index) {
        words_[array] = free_[size_index];
        free_[size_index] = array;
    }
    void clear();

    Word* words() { return words_.data(); }
    const Word* words() const { return words_.data(); }

  private:
    static constexpr Word kNone = ~Word{0};

    std::span<const std::uint32_t> sizes_;
    std::vector<Word> words_;
    std::vector<Word> free_;  // By size: a list that is linked through each block's first word.
};

}  // namespace hugrun::vm
