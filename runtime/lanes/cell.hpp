#pragma once

#include <vector>

#include "runtime/lanes/mask.hpp"

namespace hugrun::lanes {

/// A word for each lane. It is *uniform*, the same for all; *binary*, one of two values by a bit per lane,
/// as booleans are; or a full column. Columns are shared and copied on writing. Lanes that a value was not
/// computed for hold anything.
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

    /// Whether the two are known to be equal without a look at their lanes.
    bool is_same(const Cell& other) const { return column == other.column && (column || word == other.word); }
};

/// Cells, with the uniform words side by side for the interpreter. A group of one shot leaves `columns`
/// empty.
struct Cells {
    std::vector<Word> words;
    std::vector<Block> columns;

    Cell operator[](std::size_t index) const {
        return {words[index], columns.empty() ? Block() : columns[index]};
    }
    /// Leaves the place without its column, so that the caller may own that alone.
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
