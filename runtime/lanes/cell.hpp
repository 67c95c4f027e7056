#pragma once

#include <span>
#include <vector>

#include "runtime/lanes/mask.hpp"

namespace hugrun::lanes {

/// The value of a register or an array slot in every lane. It has one of four forms:
///
/// - *uniform*: all lanes have `word`, and there is no column;
/// - *binary*: the column has a bit per lane, which picks one of two values, as for a boolean;
/// - *table*: the column has a few rows of a bit per lane, whose bits together index a table of values;
/// - *full*: the column has a word per lane.
///
/// Cells share columns, which are copied before a write. A lane that was not active when the cell was
/// computed holds an arbitrary value.
struct Cell {
    /// The largest number of rows of a table. Its block has a word for each of these, and then its values.
    static constexpr std::size_t kMostRows = 8;

    Word word = 0;
    Block column = {};

    bool is_uniform() const { return !column; }
    bool is_binary() const { return column && column->is_binary; }
    bool is_table() const { return column && column->rows != 0; }
    bool is_full() const { return column && !column->is_binary && column->rows == 0; }

    /// These view a cell that is not full as a table. A lane's bit in row i is bit i of its value's index.
    std::span<const Block> rows() const {
        if (is_table()) return {column.rows(), column->rows};
        return {&column, column ? 1U : 0U};
    }
    std::span<const Word> values() const {
        if (is_table()) return {column.data() + kMostRows, std::size_t{1} << column->rows};
        return column ? std::span<const Word>(column->values) : std::span(&word, 1);
    }

    Word at(Lane lane) const {
        if (!column) return word;
        if (column->is_binary) return column->values[column.data()[lane / 64] >> lane % 64 & 1];
        if (column->rows == 0) return column.data()[lane];
        std::size_t index = 0;
        for (std::size_t i = column->rows; i-- > 0;)
            index = 2 * index + (column.rows()[i].data()[lane / 64] >> lane % 64 & 1);
        return column.data()[kMostRows + index];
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
