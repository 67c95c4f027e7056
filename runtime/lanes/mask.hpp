#pragma once

#include <bit>

#include "runtime/lanes/block.hpp"

namespace hugrun::lanes {

/// A shot's index in its group.
using Lane = std::uint32_t;

/// A set of lanes, in which lane 64 i + j is bit j of word i. Only the words from `begin` up to `end` are
/// defined, and the first and last of those are not zero. So the work on a single lane does not grow with the
/// group. Masks share blocks, and a mask is never changed once it is in use.
struct Mask {
    Block block;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    bool empty() const { return begin == end; }
    const Word* data() const { return block.data(); }
    Word word(std::uint32_t index) const { return index - begin < end - begin ? data()[index] : 0; }
    bool contains(Lane lane) const { return (word(lane / 64) >> lane % 64 & 1) != 0; }
    /// These return the lowest and the highest lane. The mask must not be empty.
    Lane first() const { return 64 * begin + std::countr_zero(data()[begin]); }
    Lane last() const { return 64 * end - 1 - std::countl_zero(data()[end - 1]); }
    std::uint32_t count() const;

    /// Drops the zero words from both ends. Call it after filling a new mask's block.
    void trim();

    template <class Visit>
    void for_each_lane(const Visit& visit) const {
        for (std::uint32_t i = begin; i < end; ++i) {
            for (Word bits = data()[i]; bits != 0; bits &= bits - 1) visit(64 * i + std::countr_zero(bits));
        }
    }

    /// Calls `visit(index, word)` for each word. The loop is vectorised, so no call may depend on another.
    template <class Visit>
    void for_each_word(const Visit& visit) const {
        const Word* const words = data();
        const std::size_t last = end;
#ifdef _OPENMP
#pragma omp simd
#endif
        for (std::size_t i = begin; i < last; ++i) visit(i, words[i]);
    }
};

/// A view of a bit per lane, which reads each word as `(word & kept) ^ flipped`. So it can stand for a row,
/// its inverse or a constant.
struct BitRow {
    const Word* data;
    Word kept = ~Word{0};
    Word flipped = 0;

    Word operator[](std::size_t index) const { return (data[index] & kept) ^ flipped; }
    BitRow operator~() const { return {data, kept, ~flipped}; }
};

/// Returns a word in which every bit equals `bit`.
constexpr Word spread(bool bit) { return -static_cast<Word>(bit); }

}  // namespace hugrun::lanes
