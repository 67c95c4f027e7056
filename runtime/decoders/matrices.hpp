#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/base/word.hpp"

// Matrices over GF(2).
namespace hugrun::decoders {

using Index = std::uint32_t;
using Indices = std::vector<Index>;

inline bool bit_at(std::span<const Word> bits, std::size_t place) {
    return (bits[place / 64] >> place % 64 & 1) != 0;
}
inline void flip_bit(std::span<Word> bits, std::size_t place) { bits[place / 64] ^= Word{1} << place % 64; }

inline void add_bits(std::span<Word> to, std::span<const Word> bits) {
#ifdef _OPENMP
#pragma omp simd
#endif
    for (std::size_t i = 0; i < to.size(); ++i) to[i] ^= bits[i];
}

template <class Visit>
void for_each_one(std::span<const Word> bits, Visit visit) {
    for (std::size_t i = 0; i < bits.size(); ++i) {
        for (Word rest = bits[i]; rest != 0; rest &= rest - 1)
            visit(static_cast<Index>(64 * i + std::countr_zero(rest)));
    }
}

Indices ones_of(std::span<const Word> bits);
bool is_zero(std::span<const Word> bits);
/// Sorts them, and drops those that come in pairs.
void cancel_pairs(Indices& indices);

/// Packed by rows, each padded with zeros to whole words, with column 0 in the lowest bit.
class BitMatrix {
  public:
    BitMatrix() = default;
    BitMatrix(std::size_t rows, std::size_t columns)
        : rows_(rows), columns_(columns), stride_((columns + 63) / 64), words_(rows * stride_) {}

    std::size_t rows() const { return rows_; }
    std::size_t columns() const { return columns_; }
    std::size_t stride() const { return stride_; }
    std::span<Word> operator[](std::size_t row) { return {words_.data() + row * stride_, stride_}; }
    std::span<const Word> operator[](std::size_t row) const {
        return {words_.data() + row * stride_, stride_};
    }
    std::span<Word> words() { return words_; }
    std::span<const Word> words() const { return words_; }

    /// Keeps the rows that there were, and adds zeros.
    void resize(std::size_t rows) { words_.resize((rows_ = rows) * stride_); }
    BitMatrix transposed() const;

  private:
    std::size_t rows_ = 0;
    std::size_t columns_ = 0;
    std::size_t stride_ = 0;
    std::vector<Word> words_;
};

/// Each row lists its ones, in ascending order.
struct SparseMatrix {
    std::size_t rows() const { return starts.size() - 1; }
    std::span<const Index> operator[](std::size_t row) const {
        return std::span(ones).subspan(starts[row], starts[row + 1] - starts[row]);
    }

    void add_row(std::span<const Index> row);
    SparseMatrix transposed() const;
    /// Adds these rows to the bits.
    void add_rows_to(std::span<Word> bits, std::span<const Index> chosen) const;
    /// The product with each of the vectors, which are the rows of a matrix.
    BitMatrix times_each(const BitMatrix& vectors) const;

    std::size_t columns = 0;
    Indices starts = {0};
    Indices ones = {};
};

/// Distinct rows of bits, numbered in the order in which they came.
class RowSet {
  public:
    explicit RowSet(std::size_t columns) : rows_(0, columns), slots_(16, kNone) {}

    static constexpr Index kNone = ~Index{0};

    Index find(std::span<const Word> row) const { return slots_[slot_of(row)]; }
    /// The row's number, which is `rows().rows() - 1` if it is new.
    Index add(std::span<const Word> row);
    const BitMatrix& rows() const { return rows_; }

  private:
    std::size_t slot_of(std::span<const Word> row) const;

    BitMatrix rows_;
    Indices slots_;
};

}  // namespace hugrun::decoders
