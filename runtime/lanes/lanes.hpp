// runtime/lanes: values, sets and random draws over all the shots of a group at once.
//
// The shots that run together are a *group*, and a shot's index in its group is its *lane*. This folder knows
// nothing of bytecode or qubits. Start with `Lanes` below, and then read:
//
// - mask.hpp: a set of lanes.
// - cell.hpp: a value for each lane, stored in the cheapest of four forms.
// - table.hpp: computing with the form that syndromes and other small integers take.
// - draws.hpp: random outcomes and faults, which depend on a shot's index and never on its group.
// - kernels.hpp: the vectorised loops under all of these. Add a new loop over rows of bits there.
// - block.hpp: the memory of masks and cells.
// - transpose.hpp: turning rows of bits into a record for each shot, for packed output.
//
// A new scalar operation needs no change here, because `Lanes::apply` lifts any `Operation` to cells.

#pragma once

#include <optional>
#include <span>

#include "runtime/lanes/cell.hpp"

namespace hugrun::lanes {

/// A function of two words. It must be defined for all operands, because it is also evaluated for lanes that
/// are not active. `wide` is optional, and computes the same function for 64 pairs.
struct Operation {
    Word (*scalar)(Word a, Word b);
    void (*wide)(const Word* a, const Word* b, Word* out) = nullptr;
};

/// Keeps track of which lanes of a group are active, and computes with masks and cells. A resulting cell is
/// valid in the active lanes only. It is uniform if they all have one value. A function that has only two
/// values, such as a comparison, never gives a table or a full column.
class Lanes {
  public:
    /// The size of the largest group.
    static constexpr std::uint32_t kMost = 32768;

    /// The lanes in which a cell has one value.
    struct Class {
        Word value;
        Mask mask;
    };

    explicit Lanes(Pool& pool) : pool_(&pool) {}

    /// The lanes that run the current instruction.
    Mask active;
    /// The lanes whose shots have not ended.
    Mask living;
    /// Whether all living lanes are active, so that a write need not preserve the values of other lanes.
    bool is_alone = true;

    /// Starts a group with all lanes active. Lane i is the shot `first_shot + i`. With `are_copies`, every
    /// lane is instead a copy of the first shot, and draws that shot's outcomes.
    void start(std::uint64_t first_shot, std::uint32_t size, bool are_copies = false);
    bool are_copies() const { return are_copies_; }
    std::uint64_t first_shot() const { return first_shot_; }
    std::uint32_t size() const { return size_; }
    /// Returns the number of words in a row that has a bit per lane.
    std::uint32_t words() const { return (size_ + 63) / 64; }

    /// Returns whether every lane of the group is active, so that a loop need not look at the mask.
    bool are_all_active() const;

    /// Returns an uninitialised block with a bit per lane.
    Block new_bits() const { return pool_->take(words()); }
    /// Returns an uninitialised block with a word per lane.
    Block new_words() const { return pool_->take(std::size_t{64} * words()); }

    /// Returns an uninitialised block of any size.
    Block new_block(std::size_t words) const { return pool_->take(words); }
    /// Returns a new row that is set in the lanes of `subset`, and clear in the other lanes of `mask`.
    Block bits_of(const Mask& subset, const Mask& mask) const;

    /// Returns the mask of one lane.
    Mask only(Lane lane) const {
        Mask mask{new_bits(), lane / 64, lane / 64 + 1};
        mask.block.data()[lane / 64] = Word{1} << lane % 64;
        return mask;
    }
    /// Returns the lanes of `mask` whose bit is set.
    Mask where(const Mask& mask, BitRow bits) const;
    /// Returns the lanes of `mask` whose bit is clear, and then those whose bit is set.
    std::array<Mask, 2> partition(const Mask& mask, BitRow bits) const;
    /// Returns the union of two masks.
    Mask joined(const Mask& a, const Mask& b) const;
    /// Returns the lanes of `mask` that are not in `subset`, which must lie within it.
    Mask without(const Mask& mask, const Mask& subset) const;

    /// Returns the lanes of a mask in ascending order. Any call that works on another mask may overwrite
    /// them.
    std::span<const Lane> listed(const Mask& mask) const;

    /// Returns the cell's value if all active lanes have the same one.
    std::optional<Word> agreed(const Cell& cell) const { return agreed(cell, active); }
    /// Returns the cell's value if all lanes of the mask, which is not empty, have the same one.
    std::optional<Word> agreed(const Cell& cell, const Mask& mask) const {
        Word value = cell.word;
        if (cell.is_uniform() || agree_in_column(cell, mask, value)) return value;
        return std::nullopt;
    }
    /// Sorts the active lanes into one class for each value that the cell has in them.
    std::vector<Class> classes(const Cell& cell) const;
    /// Returns the active lanes in which the cell is zero, and then the other active lanes.
    std::array<Mask, 2> partition(const Cell& cell) const;

    /// Makes a cell that is `one` where a bit is set and `zero` elsewhere. The block must not be shared.
    Cell from_bits(Block bits, Word zero = 0, Word one = 1) const;
    /// Makes a cell from a word per lane. The block must not be shared.
    Cell from_words(Block words) const;
    /// Makes a cell by calling `compute(lane)` for each active lane, in ascending order.
    template <class Compute>
    Cell for_each_lane(const Compute& compute) const {
        const std::span<const Lane> lanes = listed(active);
        if (is_sparse(active)) {
            const Block packed = pool_->take(lanes.size());
            Word* next = packed.data();
            for (const Lane lane : lanes) *next++ = compute(lane);
            return from_packed({packed.data(), lanes.size()});
        }
        Block words = new_words();
        for (const Lane lane : lanes) words.data()[lane] = compute(lane);
        return from_words(std::move(words));
    }

    /// Returns a uniform cell if all active lanes have the same value, and otherwise the cell itself.
    Cell narrowed(Cell cell) const {
        const std::optional<Word> value = cell.is_uniform() ? std::nullopt : agreed(cell);
        return value ? Cell{*value} : std::move(cell);
    }
    /// Applies the operation in each active lane.
    Cell apply(Operation operation, const Cell& a, const Cell& b) const;
    /// Returns the entry at each active lane's index, which must be in bounds.
    Cell look_up(const Cell& indices, std::span<const Word> entries) const;
    /// Returns `yes` in the lanes where the condition is not zero, and `no` in the others.
    Cell select(const Cell& condition, const Cell& yes, const Cell& no) const;
    /// Copies `value` to `target` in the lanes `written`, and preserves `target` in the other lanes of `all`,
    /// which must include them.
    void blend(Cell& target, const Cell& value, const Mask& written, const Mask& all) const;

    /// Runs `work` with only the lanes of `mask` active.
    template <class Work>
    void within(Mask mask, const Work& work) {
        std::swap(active, mask);
        const bool was_alone = std::exchange(is_alone, false);
        work();
        is_alone = was_alone;
        active = std::move(mask);
    }

  private:
    /// Returns whether the mask's lanes have one value, and gives it. GCC would return an `optional` through
    /// memory, in a way that makes the processor wait for all earlier stores.
    bool agree_in_column(const Cell& cell, const Mask& mask, Word& value) const;
    /// Returns whether visiting the mask's lanes one by one is less work than computing all lanes of its
    /// words.
    bool is_sparse(const Mask& mask) const;
    /// Makes this the mask whose count and list of lanes are cached.
    void cache(const Mask& mask) const;
    /// Makes a cell from one value for each active lane, in ascending order of lanes. It makes a full column
    /// only for three or more different values, because each of a few scattered lanes costs a cache miss
    /// there.
    Cell from_packed(std::span<const Word> values) const;
    /// Sets the bits of the active lanes in which a full column has the value.
    void find(const Word* values, Word value, Word* bits) const;
    void blend_full(Cell& target, const Cell& value, const Mask& written, const Mask& all) const;

    Pool* pool_;
    std::uint64_t first_shot_ = 0;
    std::uint32_t size_ = 0;
    bool are_copies_ = false;

    // The mask that was used last, with its count and, once they are asked for, its lanes.
    mutable Mask cached_;
    mutable std::uint32_t cached_count_ = 0;
    mutable bool is_listed_ = false;
    mutable std::vector<Lane> cached_lanes_;
};

}  // namespace hugrun::lanes
