#pragma once

#include <set>
#include <span>

#include "runtime/lanes/lanes.hpp"

namespace hugrun::vm {

using lanes::Cell;

/// A group's arrays, which all of its sides share: a write changes only the active lanes. A handle is an
/// offset. Arrays are linear: each has one owner, is updated in place, and is freed by the op that consumes
/// it.
///
/// Two things keep cells uniform while sides differ:
///
/// - An allocation takes the lowest address that no *active* lane holds, even if other lanes do. So a shot
/// that
///   frees an array and makes it again, as in a retry, gets the handle that the other shots have.
/// - A side's writes to an array that other lanes hold too are *deferred* until another side uses the heap.
/// Most
///   of them are undone by then, as when a qubit is borrowed and given back, and never become columns.
class Heap {
  public:
    /// 8 GiB.
    static constexpr std::size_t kMostWords = std::size_t{1} << 30;

    /// An array's size is known from its type, and named by its index in `sizes`.
    Heap(std::span<const std::uint32_t> sizes, lanes::Lanes& lanes)
        : sizes_(sizes), lanes_(lanes), vacancies_(sizes.size()) {}

    /// Forgets all arrays, for a new group.
    void clear();
    /// Returns an array of zeros. This may move `words()` and `columns()`.
    Word allocate(std::uint32_t size_index);
    void free(Word array, std::uint32_t size_index);

    Cell load(Word address) {
        return cells_.columns.empty() || !cells_.columns[address] ? Cell{cells_.words[address]}
                                                                  : load_column(address);
    }
    Word load(Word address, lanes::Lane lane) const;
    void store(Word address, const Cell& value) {
        const bool is_plain = cells_.columns.empty() || (lanes_.is_alone && deferred_.empty());
        is_plain ? cells_.set(address, value) : store_beside_others(address, value);
    }
    /// These load and store at an address that may differ by lane.
    Cell gather(const Cell& addresses, Word offset);
    void scatter(const Cell& addresses, Word offset, const Cell& value);

    void copy(Word from, std::size_t count, Word to);
    void fill(Word address, std::size_t count, Word value);
    /// Returns whether any of these cells has the value in an active lane.
    bool holds(Word address, std::size_t count, Word value);

    /// Returns whether these cells are uniform, and so can be read from `words()`.
    bool is_uniform(Word address, std::size_t count);
    /// Returns all cells, with every write done.
    const lanes::Cells& cells();
    /// The interpreter may use `words()[i]` directly where `columns()[i]` is empty: to read it, and to write
    /// it if no other side lives. A single shot has no columns.
    lanes::Block* columns() { return cells_.columns.data(); }
    Word* words() { return cells_.words.data(); }

  private:
    static constexpr Word kNone = ~Word{0};

    /// The arrays of one size that can be allocated again.
    struct Vacancies {
        /// For a single shot: a list that is linked through the word before each array.
        Word last_freed = kNone;
        /// For a wide group: a heap of those that no lane holds, the lowest first.
        std::vector<Word> unheld;
        /// And those that some living lanes may not hold.
        std::set<Word> partly_held;
    };

    /// A cell that `deferring_` sees differently from the other lanes. Its place in `cells_` has `marker_` as
    /// the column, and the index in `deferred_` as the word.
    struct Deferred {
        Word address;
        Cell shared;
        Cell own;
        /// If this is false, `own` is only `shared` in a cheaper form.
        bool is_written;
    };

    Word grow(std::size_t size);
    Word allocate_in_group(std::uint32_t size_index);
    /// Returns the lowest array below `limit` that only other lanes hold, or `kNone`.
    Word find_partly_held(Vacancies& vacancies, Word limit);
    lanes::Mask& holders_of(Word address) { return holders_[array_numbers_[address]]; }

    Cell load_column(Word address);
    void store_beside_others(Word address, const Cell& value);
    bool is_deferred(Word address) const { return marker_ && cells_.columns[address] == marker_; }
    /// Returns whether no lane but the active ones can see the cell. It may return false if that is not
    /// obvious.
    bool is_private(Word address) {
        return lanes_.is_alone || holders_of(address).block == lanes_.active.block;
    }
    void defer(Word address, Cell own, bool is_written);
    /// Commits the deferred writes, unless they are those of the active lanes and other sides still live.
    void commit_those_of_others();
    void commit();
    /// Returns the classes of the active lanes. One instruction often asks for them several times.
    std::span<const lanes::Lanes::Class> classes_of(const Cell& addresses);

    std::span<const std::uint32_t> sizes_;
    lanes::Lanes& lanes_;
    lanes::Cells cells_;
    std::vector<Vacancies> vacancies_;  // By size.

    // The rest is for wide groups.
    std::vector<std::uint32_t> array_numbers_;  // By address.
    std::vector<lanes::Mask> holders_;          // By the array's number.
    std::vector<Deferred> deferred_;
    lanes::Mask deferring_;
    /// Whether the lanes `deferring_` have freed an array since their first deferred write.
    bool has_freed_ = false;
    lanes::Block marker_;
    lanes::Block classified_column_;
    lanes::Block classified_lanes_;
    std::vector<lanes::Lanes::Class> classes_;
};

}  // namespace hugrun::vm
