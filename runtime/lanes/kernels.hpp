#pragma once

#include <optional>

#include "runtime/lanes/cell.hpp"

/// The vectorised loops that `Lanes` and the Pauli frames are built on. Those that take a mask read and write
/// only the words from its `begin` up to its `end`.
namespace hugrun::lanes::kernels {

/// A function of two bits, as a polynomial over GF(2) with no constant term. Each coefficient is a word of
/// all zeros or all ones.
struct TruthTable {
    Word of_a;
    Word of_b;
    Word of_both;
};

/// The number of entries that `list` may write past the end of its result.
constexpr std::size_t kListSlack = 4;

/// Drops the zero words from both ends of a mask.
void trim(Mask& mask);
/// Returns the number of lanes in the mask.
std::uint32_t count(const Mask& mask);
/// Writes the mask's `count` lanes in ascending order.
void list(const Mask& mask, std::uint32_t count, Lane* out);
/// Returns whether the row is 0 in every lane of the mask.
bool is_clear(const Mask& mask, const BitRow& row);
/// Returns the first lane of the mask in which the row is 1.
std::optional<Lane> first_set(const Mask& mask, const BitRow& row);

// These overwrite whole words, and so also the lanes in them that the mask lacks.

/// Copies the row.
void copy(const Mask& mask, const BitRow& row, Word* out);
/// Writes the lanes of the mask in which the row is 1.
void filter(const Mask& mask, const BitRow& row, Word* out);
/// Writes the lanes of the mask in which the row is 0 to `no`, and its other lanes to `yes`.
void divide(const Mask& mask, const BitRow& row, Word* no, Word* yes);
/// Writes `yes` in the lanes whose condition is 1, and `no` in the others.
void choose(const Mask& mask, const Word* condition, const BitRow& yes, const BitRow& no, Word* out);
/// Applies the function to each lane's bits of `a` and `b`.
void combine(const Mask& mask, const TruthTable& table, const Word* a, const Word* b, Word* out);

// These change only the mask's lanes.

void write(const Mask& mask, const BitRow& row, Word* out);
void set(const Mask& mask, bool bit, Word* out);
void flip(const Mask& mask, Word* out);
/// Adds the row to `out`, modulo 2.
void add(const Mask& mask, const Word* row, Word* out);
/// Adds `a` to `a_out` and `b` to `b_out`, modulo 2. All four must be different rows.
void add_both(const Mask& mask, const Word* a, Word* a_out, const Word* b, Word* b_out);
/// Adds `c[0] x + c[1] z` to x and `c[2] x + c[3] z` to z at once, modulo 2, where c is the coefficients.
void mix(const Mask& mask, const std::array<Word, 4>& coefficients, Word* x, Word* z);

// These work on 64 lanes of a full column.

/// Returns a word whose bit i says whether `values[i]` equals `value`.
Word equal(const Word* values, Word value);
/// Returns the cell's values in the lanes from `64 * index` on. Unless the cell is full, they are written to
/// `buffer`.
const Word* expand(const Cell& cell, std::size_t index, Word* buffer);
/// Copies the values of the lanes whose bit is set in `lanes`.
void write(Word lanes, const Word* values, Word* out);

}  // namespace hugrun::lanes::kernels
