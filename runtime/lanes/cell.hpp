#pragma once

#include <vector>

#include "runtime/lanes/mask.hpp"

namespace hugrun::lanes {

/// The value of a register or an array slot in every lane. It has one of three forms:
///
/// - *uniform*: all lanes have `word`, and there is no column;
/// - *binary*: the column has a bit per lane, which picks one of two values, as for a boolean;
/// - *full*: the column has a word per lane.
///
/// Cells share columns, which are copied before a write. A lane that was not active when the cell was
/// computed holds an arbitrary value.
struct Cell {
    Word word = 0;
    Block column = {};

    bool is_uniform() const { return !column; }
    bool is_binary() const { return column && column->is_binary; }
    bool is_full() const { return column && !column->is_binary; }

    Word at(Lane lane) const {
        if (!column) return word;
        return column->is_binary ? column->values[column.data()[lane / 64] >> lane % 64 & 1]
                                 : column.data()[lane];
    }

    /// Returns whether both are the same word or share a column. Cells that do neither may still be equal.
    bool is_same(const Cell& other) const { return column == other.column && (column || word == other.word); }
};

/// An array of cells that keeps the uniform words contiguous, so that the interpreter can index them
/// directly. A group of one shot leaves `columns` empty.
struct Cells {
    std::vector<Word> words;
    std::vector<Block> columns;

    Cell operator[](std::size_t index) const {
        return {words[index], columns.empty() ? Block() : columns[index]};
    }
    /// Moves a cell out, so that the caller may be its column's only owner and change it without a copy.
    Cell take(std::size_t index) {
        return {words[index], columns.empty() ? Block() : std::move(columns[index])};
    }
    void set(std::size_t index, Cell cell) {
        words[index] = cell.word;
        if (!columns.empty()) columns[index] = std::move(cell.column);
    }
    void resize(std::size_t size, bool with_columns) {
        words.resize(size);
        columns.resize(with_columns ? size : 0);
    }
};

}  // namespace hugrun::lanes
