#pragma once

#include <span>

#include "runtime/lanes/lanes.hpp"

namespace hugrun::vm {

using lanes::Cell;

/// A group's arrays, which all of its sides share: a write changes only the active lanes. A handle is an
/// offset. Arrays are linear: each has one owner, is updated in place, and is freed by the op that consumes
/// it. The cell before an array says which lanes still have it, and its room is reused once none has.
class Heap {
  public:
    /// 8 GiB.
    static constexpr std::size_t kMostWords = std::size_t{1} << 30;

    /// An array's size is known from its type, and named by its index in `sizes`.
    Heap(std::span<const std::uint32_t> sizes, lanes::Lanes& lanes)
        : sizes_(sizes), lanes_(lanes), free_(sizes.size(), kNone) {}

    /// For a new group.
    void clear();
    /// All zeros. This may move `words()`.
    Word allocate(std::uint32_t size_index);
    void free(Word array, std::uint32_t size_index);

    Cell load(Word address) const { return lanes_.narrowed(cells_[address]); }
    Word load(Word address, lanes::Lane lane) const { return cells_[address].at(lane); }
    void store(Word address, const Cell& value) {
        if (lanes_.is_alone) return cells_.set(address, value);
        Cell cell = cells_.take(address);
        lanes_.blend(cell, value, lanes_.active, lanes_.living);
        cells_.set(address, std::move(cell));
    }
    /// At an address for each lane.
    Cell gather(const Cell& addresses, Word offset) const;
    void scatter(const Cell& addresses, Word offset, const Cell& value);

    void copy(Word from, std::size_t count, Word to);
    void fill(Word address, std::size_t count, Word value);
    /// Whether any of these cells has the value in an active lane.
    bool holds(Word address, std::size_t count, Word value) const;

    /// Whether these cells are uniform, and so can be read from `words()`.
    bool is_uniform(Word address, std::size_t count) const;
    const lanes::Cells& cells() const { return cells_; }
    /// Those of a wide group.
    lanes::Block* columns() { return cells_.columns.data(); }
    Word* words() { return cells_.words.data(); }

  private:
    static constexpr Word kNone = ~Word{0};

    std::span<const std::uint32_t> sizes_;
    lanes::Lanes& lanes_;
    lanes::Cells cells_;
    std::vector<Word> free_;  // By size: a list that is linked through the cell before each array.
};

}  // namespace hugrun::vm
