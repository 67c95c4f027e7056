#pragma once

#include "runtime/lanes/lanes.hpp"

/// Computing with cells as tables. An integer that a program builds from a few measurements, such as a
/// syndrome, is a function of a few rows of bits. An operation on it then changes only the table of that
/// function, and costs nothing for each lane. A binary cell is a table of one row, and a uniform cell one of
/// none, so these functions take any cell that is not full.
///
/// A table may have entries that no lane picks, such as an index that a bounds check has already ruled out.
namespace hugrun::lanes::table {

/// Returns `Lanes::apply`'s result, unless it depends on too many rows or the group is small.
std::optional<Cell> apply(const Lanes& lanes, Operation operation, const Cell& a, const Cell& b);
/// Returns `Lanes::look_up`'s result.
Cell look_up(const Lanes& lanes, const Cell& indices, std::span<const Word> entries);
/// Returns a cell that is `value` in the lanes `written` and `old` in the other lanes of `all`, unless it
/// depends on too many rows or the group is small.
std::optional<Cell> blend(const Lanes& lanes, const Cell& old, const Cell& value, const Mask& written,
                          const Mask& all);

/// Returns a row that says, for each lane of the mask, whether the cell differs from `value`.
Block differing(const Lanes& lanes, const Cell& cell, Word value, const Mask& mask);
/// Returns whether all lanes of the mask have `value`, which is that of the first.
bool agree(const Lanes& lanes, const Cell& cell, Word value, const Mask& mask);
/// Sorts the lanes of the mask into one class for each value that the cell has in them.
std::vector<Lanes::Class> classes(const Lanes& lanes, const Cell& cell, const Mask& mask);
/// Makes a cell from disjoint classes within the mask, whose other lanes get the first value. There may be up
/// to 2^`kMostRows` of them, and several may have the same value.
Cell from_classes(const Lanes& lanes, std::span<const Lanes::Class> classes, const Mask& mask);

}  // namespace hugrun::lanes::table
