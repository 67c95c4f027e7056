#pragma once

#include <bit>

#include "runtime/lanes/block.hpp"

namespace hugrun::lanes {

using Lane = std::uint32_t;

/// A set of lanes: lane 64 i + j is bit j of word i. Only the words from `begin` up to `end` are defined, and
/// the first and last of them are not zero, so the work on a few lanes does not grow with the group.
struct Mask {
    Block block;
    std::uint32_t begin = 0;
    std::uint32_t end = 0;

    bool empty() const { return begin == end; }
    const Word* data() const { return block.data(); }
    Word word(std::uint32_t index) const { return index - begin < end - begin ? data()[index] : 0; }
    bool contains(Lane lane) const { return (word(lane / 64) >> lane % 64 & 1) != 0; }
    /// Of a mask that is not empty.
    Lane first() const { return 64 * begin + std::countr_zero(data()[begin]); }
    Lane last() const { return 64 * end - 1 - std::countl_zero(data()[end - 1]); }
    std::uint32_t count() const;

    /// Restores the rule about the first and last words.
    void trim() {
        while (begin < end && data()[begin] == 0) ++begin;
        while (begin < end && data()[end - 1] == 0) --end;
    }

    template <class Visit>
    void for_each_lane(const Visit& visit) const {
        for (std::uint32_t i = begin; i < end; ++i) {
            for (Word bits = data()[i]; bits != 0; bits &= bits - 1) visit(64 * i + std::countr_zero(bits));
        }
    }

    /// Calls `visit(index, word)` in a loop that is vectorised, so calls must not depend on each other.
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

/// A bit per lane, read from a block as it is, inverted, or as a constant.
struct BitRow {
    const Word* data;
    Word kept = ~Word{0};
    Word flipped = 0;

    Word operator[](std::size_t index) const { return (data[index] & kept) ^ flipped; }
    BitRow operator~() const { return {data, kept, ~flipped}; }
};

constexpr Word spread(bool bit) { return -static_cast<Word>(bit); }

}  // namespace hugrun::lanes
