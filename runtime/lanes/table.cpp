#include "runtime/lanes/table.hpp"

#include <algorithm>
#include <memory>

#include "runtime/lanes/kernels.hpp"

namespace hugrun::lanes::table {
namespace {

constexpr std::size_t kMostEntries = std::size_t{1} << Cell::kMostRows;

/// In a smaller group, computing every lane is quicker than making a table.
constexpr std::uint32_t kLeastLanes = 1024;

/// Gives distinct words the numbers 0, 1, 2 and so on, in the order in which they are first seen.
class Numbering {
  public:
    /// There must be at most `most` distinct words. That is a power of two, up to `kMostEntries`.
    explicit Numbering(std::size_t most) : slot_bits_(std::bit_width(most)) {
        std::fill_n(slots_, 2 * most, kEmpty);
    }

    std::uint16_t number(Word word) {
        std::size_t slot = word * 0x9e3779b97f4a7c15 >> (64 - slot_bits_);
        for (; slots_[slot] != kEmpty; slot = (slot + 1) & ((std::size_t{1} << slot_bits_) - 1)) {
            if (words_[slots_[slot]] == word) return slots_[slot];
        }
        words_[size_] = word;
        return slots_[slot] = size_++;
    }
    Word operator[](std::size_t number) const { return words_[number]; }
    std::size_t size() const { return size_; }

  private:
    static constexpr std::uint16_t kEmpty = UINT16_MAX;

    unsigned slot_bits_;
    std::uint16_t size_ = 0;
    std::uint16_t slots_[2 * kMostEntries];
    Word words_[kMostEntries];
};

/// A table as a reduced decision diagram, so that a pass over the lanes is made for each of its nodes and not
/// for each entry. A test for zero has one node for each row, and a parity two.
///
/// Its vertices are numbered: first the leaves, one for each distinct value, and then the nodes. A node comes
/// after its children, and the last vertex is the root.
class Diagram {
  public:
    struct Node {
        std::size_t row;
        /// The vertices for the lanes whose bit in that row is 0, and 1.
        std::size_t children[2];
    };

    explicit Diagram(std::span<const Word> values) : leaves(values.size()), nodes_(values.size()) {
        std::uint16_t vertices[kMostEntries];
        for (std::size_t i = 0; i < values.size(); ++i) vertices[i] = leaves.number(values[i]);
        for (Word row = 0, count = values.size() / 2; count > 0; ++row, count /= 2) {
            for (std::size_t i = 0; i < count; ++i) {
                const Word low = vertices[2 * i];
                const Word high = vertices[2 * i + 1];
                vertices[i] = low == high ? low : leaves.size() + nodes_.number(row << 32 | high << 16 | low);
            }
        }
    }

    Numbering leaves;

    std::size_t size() const { return leaves.size() + nodes_.size(); }
    Node node(std::size_t vertex) const {
        const Word packed = nodes_[vertex - leaves.size()];
        return {packed >> 32, {packed & UINT16_MAX, packed >> 16 & UINT16_MAX}};
    }

  private:
    Numbering nodes_;
};

/// A table that is being computed. Its rows belong to its operands.
class Draft {
  public:
    Word values[kMostEntries];

    /// Adds those of the rows that it lacks. Returns false if that makes more than `most`.
    bool add_rows(std::span<const Block> rows, std::size_t most = Cell::kMostRows) {
        for (const Block& row : rows) {
            if (std::any_of(rows_, rows_ + count_, [&](const Block* own) { return *own == row; })) continue;
            if (count_ == most) return false;
            rows_[count_++] = &row;
        }
        return true;
    }
    std::size_t size() const { return std::size_t{1} << count_; }

    /// Writes the value that a cell has at each entry. All of the cell's rows must have been added.
    void read(const Cell& cell, Word* out) const {
        const std::span<const Block> rows = cell.rows();
        std::uint8_t indices[kMostEntries];
        indices[0] = 0;
        for (std::size_t row = 0, half = 1; row < count_; ++row, half *= 2) {
            const auto found = std::ranges::find(rows, *rows_[row]);
            const unsigned weight = found == rows.end() ? 0 : 1U << (found - rows.begin());
            for (std::size_t i = 0; i < half; ++i) indices[half + i] = indices[i] + weight;
        }
        const Word* const own = cell.values().data();
        for (std::size_t i = 0; i < size(); ++i) out[i] = own[indices[i]];
    }

    /// Returns a row that is set in the lanes whose value is 1. Every value must be 0 or 1.
    Block to_bits(const Lanes& lanes, const Mask& mask) const {
        const Diagram diagram({values, size()});
        std::vector<Block> blocks(diagram.size());
        BitRow results[kMostEntries];
        for (std::size_t leaf = 0; leaf < diagram.leaves.size(); ++leaf)
            results[leaf] = {mask.data(), 0, spread(diagram.leaves[leaf] != 0)};
        for (std::size_t vertex = diagram.leaves.size(); vertex < diagram.size(); ++vertex) {
            const auto [row, children] = diagram.node(vertex);
            const Word* const bits = rows_[row]->data();
            if (std::max(children[0], children[1]) < diagram.leaves.size()) {
                results[vertex] = {bits, ~Word{0}, results[children[0]].flipped};
                continue;
            }
            blocks[vertex] = lanes.new_bits();
            kernels::choose(mask, bits, results[children[1]], results[children[0]], blocks[vertex].data());
            results[vertex] = {blocks[vertex].data()};
        }
        if (blocks.back()) return std::move(blocks.back());
        Block bits = lanes.new_bits();
        kernels::copy(mask, results[diagram.size() - 1], bits.data());
        return bits;
    }

    /// Returns the cell for the lanes of the mask. This changes the values.
    Cell finish(const Lanes& lanes, const Mask& mask) {
        const std::span entries(values, size());
        const Word zero = values[0];
        const auto other = std::ranges::find_if(entries, [&](Word value) { return value != zero; });
        if (other == entries.end()) return {zero};
        const Word one = *other;
        Cell cell;
        if (std::all_of(other, entries.end(), [&](Word value) { return value == zero || value == one; })) {
            for (Word& value : entries) value = value == one ? 1 : 0;
            cell.column = to_bits(lanes, mask);
            cell.column->is_binary = true;
            cell.column->values = {zero, one};
        } else {
            for (std::size_t row = count_; row-- > 0;) drop_if_unused(row);
            cell.column = lanes.new_block(Cell::kMostRows + size());
            cell.column->is_binary = false;
            cell.column->rows = count_;
            for (std::size_t row = 0; row < count_; ++row)
                std::construct_at(cell.column.rows() + row, *rows_[row]);
            std::copy_n(values, size(), cell.column.data() + Cell::kMostRows);
        }
        const std::optional<Word> value = lanes.agreed(cell, mask);
        return value ? Cell{*value} : std::move(cell);
    }

  private:
    void drop_if_unused(std::size_t row) {
        const std::size_t step = std::size_t{1} << row;
        for (std::size_t i = 0; i < size(); i += 2 * step) {
            if (!std::equal(values + i, values + i + step, values + i + step)) return;
        }
        for (std::size_t i = 2 * step; i < size(); i += 2 * step)
            std::copy_n(values + i, step, values + i / 2);
        std::shift_left(rows_ + row, rows_ + count_--, 1);
    }

    const Block* rows_[Cell::kMostRows];
    std::uint8_t count_ = 0;
};

/// Returns the same values in fewer rows, if there are so few distinct ones. A counter, for example, gains a
/// row with each bit that is added to it, but only one more value.
Cell with_fewer_rows(const Lanes& lanes, const Cell& cell, const Mask& mask) {
    if (!cell.is_table()) return cell;
    Numbering distinct(cell.values().size());
    for (const Word value : cell.values()) distinct.number(value);
    if (2 * distinct.size() > cell.values().size()) return cell;
    return from_classes(lanes, classes(lanes, cell, mask), mask);
}

std::optional<Cell> try_apply(const Lanes& lanes, Operation operation, const Cell& a, const Cell& b) {
    Draft draft;
    if (!draft.add_rows(a.rows()) || !draft.add_rows(b.rows())) return std::nullopt;
    Word operands[2][kMostEntries];
    draft.read(a, operands[0]);
    draft.read(b, operands[1]);
    if (operation.wide != nullptr && draft.size() >= 64) {
        for (std::size_t i = 0; i < draft.size(); i += 64)
            operation.wide(operands[0] + i, operands[1] + i, draft.values + i);
    } else {
        for (std::size_t i = 0; i < draft.size(); ++i)
            draft.values[i] = operation.scalar(operands[0][i], operands[1][i]);
    }
    return draft.finish(lanes, lanes.active);
}

std::optional<Cell> try_blend(const Lanes& lanes, const Cell& old, const Cell& value, const Mask& written,
                              const Mask& all) {
    Draft draft;
    constexpr std::size_t kMost = Cell::kMostRows - 1;
    if (!draft.add_rows(old.rows(), kMost) || !draft.add_rows(value.rows(), kMost)) return std::nullopt;
    draft.read(old, draft.values);
    draft.read(value, draft.values + draft.size());
    const Block is_written = lanes.bits_of(written, all);
    draft.add_rows({&is_written, 1});
    return draft.finish(lanes, all);
}

}  // namespace

std::optional<Cell> apply(const Lanes& lanes, Operation operation, const Cell& a, const Cell& b) {
    if (lanes.size() < kLeastLanes) return std::nullopt;
    if (std::optional<Cell> result = try_apply(lanes, operation, a, b)) return result;
    return try_apply(lanes, operation, with_fewer_rows(lanes, a, lanes.active),
                     with_fewer_rows(lanes, b, lanes.active));
}

Cell look_up(const Lanes& lanes, const Cell& indices, std::span<const Word> entries) {
    Draft draft;
    draft.add_rows(indices.rows());
    const Word in_bounds = indices.at(lanes.active.first());
    std::ranges::transform(indices.values(), draft.values,
                           [&](Word index) { return entries[index < entries.size() ? index : in_bounds]; });
    return draft.finish(lanes, lanes.active);
}

std::optional<Cell> blend(const Lanes& lanes, const Cell& old, const Cell& value, const Mask& written,
                          const Mask& all) {
    if (lanes.size() < kLeastLanes) return std::nullopt;
    if (std::optional<Cell> result = try_blend(lanes, old, value, written, all)) return result;
    const Mask kept = lanes.without(all, written);
    if (kept.empty()) return value;
    return try_blend(lanes, with_fewer_rows(lanes, old, kept), with_fewer_rows(lanes, value, written),
                     written, all);
}

Block differing(const Lanes& lanes, const Cell& cell, Word value, const Mask& mask) {
    Draft draft;
    draft.add_rows(cell.rows());
    std::ranges::transform(cell.values(), draft.values, [&](Word own) { return own != value ? 1 : 0; });
    return draft.to_bits(lanes, mask);
}

bool agree(const Lanes& lanes, const Cell& cell, Word value, const Mask& mask) {
    const Lane first = mask.first();
    // A lane that differs from the first in some row usually has another value, and is soon found.
    bool do_rows_vary = false;
    for (const Block& row : cell.rows()) {
        const bool bit = (row.data()[first / 64] >> first % 64 & 1) != 0;
        const std::optional<Lane> other = kernels::first_set(mask, {row.data(), ~Word{0}, spread(bit)});
        if (other && cell.at(*other) != value) return false;
        do_rows_vary |= other.has_value();
    }
    return !do_rows_vary || kernels::is_clear(mask, {differing(lanes, cell, value, mask).data()});
}

std::vector<Lanes::Class> classes(const Lanes& lanes, const Cell& cell, const Mask& mask) {
    const Diagram diagram(cell.values());
    // The lanes that reach each vertex.
    std::vector<Mask> masks(diagram.size());
    masks.back() = mask;
    for (; masks.size() > diagram.leaves.size(); masks.pop_back()) {
        if (masks.back().empty()) continue;
        const auto [row, children] = diagram.node(masks.size() - 1);
        const std::array<Mask, 2> halves = lanes.partition(masks.back(), {cell.rows()[row].data()});
        for (const int bit : {0, 1}) masks[children[bit]] = lanes.joined(masks[children[bit]], halves[bit]);
    }
    std::vector<Lanes::Class> found;
    found.reserve(masks.size());
    for (std::size_t leaf = 0; leaf < masks.size(); ++leaf) {
        if (!masks[leaf].empty()) found.push_back({diagram.leaves[leaf], std::move(masks[leaf])});
    }
    return found;
}

Cell from_classes(const Lanes& lanes, std::span<const Lanes::Class> classes, const Mask& mask) {
    // The rows hold the number of each lane's value, in binary.
    Numbering distinct(std::bit_ceil(classes.size()));
    Block rows[Cell::kMostRows];
    for (const Lanes::Class& each : classes) {
        for (unsigned number = distinct.number(each.value); number != 0; number &= number - 1) {
            Block& row = rows[std::countr_zero(number)];
            if (row) {
                kernels::set(each.mask, true, row.data());
            } else {
                row = lanes.bits_of(each.mask, mask);
            }
        }
    }
    Draft draft;
    draft.add_rows(std::span(rows).first(std::bit_width(distinct.size() - 1)));
    for (std::size_t i = 0; i < draft.size(); ++i) draft.values[i] = distinct[i < distinct.size() ? i : 0];
    return draft.finish(lanes, mask);
}

}  // namespace hugrun::lanes::table
