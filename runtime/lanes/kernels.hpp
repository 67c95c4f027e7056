#pragma once

#include "runtime/lanes/cell.hpp"

/// The loops under `Lanes` and the Pauli frames. Each covers the words of a mask, and leaves the others
/// alone.
namespace hugrun::lanes::kernels {

/// A function of two bits, as a polynomial over GF(2) whose coefficients are spread over words.
struct TruthTable {
    Word of_a;
    Word of_b;
    Word of_both;
};

/// How many lanes past the mask's own `list` may write.
constexpr std::size_t kListSlack = 4;

std::uint32_t count(const Mask& mask);
void list(const Mask& mask, std::uint32_t count, Lane* out);
/// Whether the row is set in no lane of the mask.
bool is_clear(const Mask& mask, BitRow row);

void copy(const Mask& mask, BitRow row, Word* out);
/// `out` is the mask where the row is set.
void filter(const Mask& mask, BitRow row, Word* out);
/// `no` and `yes` are the mask where the row is not set, and where it is.
void divide(const Mask& mask, BitRow row, Word* no, Word* yes);
void combine(const Mask& mask, TruthTable table, const Word* a, const Word* b, Word* out);
// These change only the mask's lanes.
void write(const Mask& mask, BitRow row, Word* out);
void set(const Mask& mask, bool bit, Word* out);
void flip(const Mask& mask, Word* out);
void add(const Mask& mask, const Word* row, Word* out);
/// Adds to x and to z the sums of both that the coefficients give.
void mix(const Mask& mask, std::array<Word, 4> coefficients, Word* x, Word* z);

// These take 64 lanes of a full column.
/// A bit for each that is `value`.
Word equal(const Word* values, Word value);
/// The values of a cell, which are put in `room` if they are not already side by side.
const Word* expand(const Cell& cell, std::size_t index, Word* room);
void write(Word lanes, const Word* values, Word* out);

}  // namespace hugrun::lanes::kernels
