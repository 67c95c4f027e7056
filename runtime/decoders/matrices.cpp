#include "runtime/decoders/matrices.hpp"

#include <algorithm>
#include <numeric>
#include <string_view>

#include "runtime/lanes/transpose.hpp"

namespace hugrun::decoders {

Indices ones_of(std::span<const Word> bits) {
    Indices ones;
    for_each_one(bits, [&](Index one) { ones.push_back(one); });
    return ones;
}

bool is_zero(std::span<const Word> bits) {
    return std::ranges::all_of(bits, [](Word word) { return word == 0; });
}

void cancel_pairs(Indices& indices) {
    std::ranges::sort(indices);
    std::size_t kept = 0;
    for (const Index index : indices) {
        if (kept > 0 && indices[kept - 1] == index) {
            --kept;
        } else {
            indices[kept++] = index;
        }
    }
    indices.resize(kept);
}

BitMatrix BitMatrix::transposed() const {
    BitMatrix turned(columns_, rows_);
    std::vector<lanes::BitRow> rows;
    for (std::size_t row = 0; row < rows_; ++row) rows.push_back({(*this)[row].data()});
    lanes::transpose(rows, static_cast<std::uint32_t>(columns_),
                     std::as_writable_bytes(turned.words()).data(), turned.stride_ * sizeof(Word));
    return turned;
}

void SparseMatrix::add_row(std::span<const Index> row) {
    ones.insert(ones.end(), row.begin(), row.end());
    starts.push_back(static_cast<Index>(ones.size()));
}

SparseMatrix SparseMatrix::transposed() const {
    SparseMatrix turned{rows(), Indices(columns + 1), Indices(ones.size())};
    for (const Index column : ones) ++turned.starts[column + 1];
    std::partial_sum(turned.starts.begin(), turned.starts.end(), turned.starts.begin());
    Indices next = turned.starts;
    for (Index row = 0; row < rows(); ++row) {
        for (const Index column : (*this)[row]) turned.ones[next[column]++] = row;
    }
    return turned;
}

void SparseMatrix::add_rows_to(std::span<Word> bits, std::span<const Index> chosen) const {
    for (const Index row : chosen) {
        for (const Index column : (*this)[row]) flip_bit(bits, column);
    }
}

BitMatrix SparseMatrix::times_each(const BitMatrix& vectors) const {
    if (vectors.rows() >= 8) {
        // Turned on their side, 64 vectors take one operation.
        const BitMatrix turned = vectors.transposed();
        BitMatrix products(rows(), vectors.rows());
        for (std::size_t row = 0; row < rows(); ++row) {
            for (const Index column : (*this)[row]) add_bits(products[row], turned[column]);
        }
        return products.transposed();
    }
    BitMatrix products(vectors.rows(), rows());
    for (std::size_t i = 0; i < vectors.rows(); ++i) {
        for (std::size_t row = 0; row < rows(); ++row) {
            bool parity = false;
            for (const Index column : (*this)[row]) parity ^= bit_at(vectors[i], column);
            products[i][row / 64] |= Word{parity} << row % 64;
        }
    }
    return products;
}

std::size_t RowSet::slot_of(std::span<const Word> row) const {
    const std::string_view bytes(reinterpret_cast<const char*>(row.data()), row.size_bytes());
    for (std::size_t slot = std::hash<std::string_view>()(bytes);; ++slot) {
        slot &= slots_.size() - 1;
        if (slots_[slot] == kNone || std::ranges::equal(rows_[slots_[slot]], row)) return slot;
    }
}

Index RowSet::add(std::span<const Word> row) {
    Index& slot = slots_[slot_of(row)];
    if (slot != kNone) return slot;
    const Index number = slot = static_cast<Index>(rows_.rows());
    rows_.resize(number + 1);
    std::ranges::copy(row, rows_[number].begin());
    if (2 * rows_.rows() > slots_.size()) {
        slots_.assign(2 * slots_.size(), kNone);
        for (Index i = 0; i <= number; ++i) slots_[slot_of(rows_[i])] = i;
    }
    return number;
}

}  // namespace hugrun::decoders
