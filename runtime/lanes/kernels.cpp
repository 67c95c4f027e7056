#include "runtime/lanes/kernels.hpp"

#include <algorithm>

#include "runtime/lanes/vectorised.hpp"

namespace hugrun::lanes::kernels {
namespace {

/// Writes `kEntries` entries at a time, even for a word with fewer lanes, because the processor could not
/// predict a branch on each bit. The next word's entries overwrite the extra ones.
template <std::size_t kEntries>
[[gnu::always_inline]] inline void list_by(const Mask& mask, Lane* out) {
    constexpr Word kLast = Word{1} << 63;  // This keeps GCC from testing whether `bits` is 0.
    const Word* const words = mask.data();
    for (std::uint32_t i = mask.begin, end = mask.end; i < end; ++i) {
        Word bits = words[i];
        Lane* next = out;
        out += std::popcount(bits);
        do {
#pragma GCC unroll 4
            for (std::size_t k = 0; k < kEntries; ++k, bits &= bits - 1)
                *next++ = 64 * i + std::countr_zero(bits | kLast);
        } while (bits != 0);
    }
}

template <std::size_t kCount>
[[gnu::always_inline]] inline bool are_zero(const Word* words) {
    Word found = 0;
#pragma omp simd reduction(| : found)
    for (std::size_t i = 0; i < kCount; ++i) found |= words[i];
    return found == 0;
}

/// Byte i of entry n is bit i of n.
constexpr std::array<Word, 256> kBitsAsBytes = [] {
    std::array<Word, 256> entries = {};
    for (Word n = 0; n < entries.size(); ++n) {
        for (unsigned i = 0; i < 8; ++i) entries[n] |= (n >> i & 1) << 8 * i;
    }
    return entries;
}();

[[gnu::always_inline]] inline void expand_table(const Cell& cell, std::size_t index, Word* out) {
    // Each byte is the index of one lane's value.
    Word indices[8] = {};
    for (std::size_t row = cell.column->rows; row-- > 0;) {
        const Word bits = cell.column.rows()[row].data()[index];
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; ++i) indices[i] = 2 * indices[i] + kBitsAsBytes[bits >> 8 * i & 255];
    }
    const Word* const values = cell.values().data();
#pragma GCC unroll 64
    for (unsigned i = 0; i < 64; ++i) out[i] = values[indices[i / 8] >> i % 8 * 8 & 255];
}

}  // namespace

HUGRUN_VECTORISED void trim(Mask& mask) {
    constexpr std::uint32_t kStep = 32;
    const Word* const words = mask.data();
    std::uint32_t begin = mask.begin;
    std::uint32_t end = mask.end;
    while (end - begin >= kStep && words[begin] == 0 && are_zero<kStep>(words + begin)) begin += kStep;
    while (begin < end && words[begin] == 0) ++begin;
    while (end - begin >= kStep && words[end - 1] == 0 && are_zero<kStep>(words + end - kStep)) end -= kStep;
    while (begin < end && words[end - 1] == 0) --end;
    mask.begin = begin;
    mask.end = end;
}

HUGRUN_VECTORISED std::uint32_t count(const Mask& mask) {
    std::uint32_t count = 0;
    for (std::uint32_t i = mask.begin; i < mask.end; ++i) count += std::popcount(mask.data()[i]);
    return count;
}

HUGRUN_VECTORISED void list(const Mask& mask, std::uint32_t count, Lane* out) {
    3 * count < mask.end - mask.begin ? list_by<1>(mask, out) : list_by<kListSlack>(mask, out);
}

HUGRUN_VECTORISED bool is_clear(const Mask& mask, const BitRow& row) {
    const Word* const lanes = mask.data();
    for (std::size_t first = mask.begin, step = 16; first < mask.end; first += step, step *= 4) {
        const std::size_t last = std::min<std::size_t>(first + step, mask.end);
        Word found = 0;
#pragma omp simd reduction(| : found)
        for (std::size_t i = first; i < last; ++i) found |= row[i] & lanes[i];
        if (found != 0) return false;
    }
    return true;
}

HUGRUN_VECTORISED std::optional<Lane> first_set(const Mask& mask, const BitRow& row) {
    constexpr std::size_t kStep = 32;
    const Word* const lanes = mask.data();
    std::size_t first = mask.begin;
    for (; first + kStep < mask.end; first += kStep) {
        Word found = 0;
#pragma omp simd reduction(| : found)
        for (std::size_t i = first; i < first + kStep; ++i) found |= row[i] & lanes[i];
        if (found != 0) break;
    }
    for (std::size_t i = first; i < mask.end; ++i) {
        if (const Word found = row[i] & lanes[i]; found != 0) return 64 * i + std::countr_zero(found);
    }
    return std::nullopt;
}

HUGRUN_VECTORISED void copy(const Mask& mask, const BitRow& row, Word* out) {
    mask.for_each_word([=](std::size_t i, Word) { out[i] = row[i]; });
}

HUGRUN_VECTORISED void filter(const Mask& mask, const BitRow& row, Word* out) {
    mask.for_each_word([=](std::size_t i, Word lanes) { out[i] = row[i] & lanes; });
}

HUGRUN_VECTORISED void divide(const Mask& mask, const BitRow& row, Word* no, Word* yes) {
    mask.for_each_word([=](std::size_t i, Word lanes) {
        const Word bits = row[i];
        no[i] = ~bits & lanes;
        yes[i] = bits & lanes;
    });
}

HUGRUN_VECTORISED void choose(const Mask& mask, const Word* condition, const BitRow& yes, const BitRow& no,
                              Word* out) {
    mask.for_each_word([=](std::size_t i, Word) { out[i] = no[i] ^ ((yes[i] ^ no[i]) & condition[i]); });
}

HUGRUN_VECTORISED void combine(const Mask& mask, const TruthTable& table, const Word* a, const Word* b,
                               Word* out) {
    mask.for_each_word([=](std::size_t i, Word) {
        out[i] = (a[i] & (table.of_a ^ (b[i] & table.of_both))) ^ (b[i] & table.of_b);
    });
}

HUGRUN_VECTORISED void write(const Mask& mask, const BitRow& row, Word* out) {
    mask.for_each_word([=](std::size_t i, Word lanes) { out[i] ^= (out[i] ^ row[i]) & lanes; });
}

HUGRUN_VECTORISED void set(const Mask& mask, bool bit, Word* out) {
    mask.for_each_word(
        [out, bits = spread(bit)](std::size_t i, Word lanes) { out[i] ^= (out[i] ^ bits) & lanes; });
}

HUGRUN_VECTORISED void flip(const Mask& mask, Word* out) {
    mask.for_each_word([=](std::size_t i, Word lanes) { out[i] ^= lanes; });
}

HUGRUN_VECTORISED void add(const Mask& mask, const Word* row, Word* out) {
    mask.for_each_word([=](std::size_t i, Word lanes) { out[i] ^= row[i] & lanes; });
}

HUGRUN_VECTORISED void add_both(const Mask& mask, const Word* a, Word* a_out, const Word* b, Word* b_out) {
    mask.for_each_word([=](std::size_t i, Word lanes) {
        // Rows are often a multiple of 4 KiB apart, and then a load after a store would wait for it.
        const Word new_a = a_out[i] ^ (a[i] & lanes);
        const Word new_b = b_out[i] ^ (b[i] & lanes);
        a_out[i] = new_a;
        b_out[i] = new_b;
    });
}

HUGRUN_VECTORISED void mix(const Mask& mask, const std::array<Word, 4>& coefficients, Word* x, Word* z) {
    mask.for_each_word([=](std::size_t i, Word lanes) {
        const Word old_x = x[i] & lanes;
        const Word old_z = z[i] & lanes;
        const Word new_x = x[i] ^ (old_x & coefficients[0]) ^ (old_z & coefficients[1]);
        const Word new_z = z[i] ^ (old_x & coefficients[2]) ^ (old_z & coefficients[3]);
        x[i] = new_x;
        z[i] = new_z;
    });
}

HUGRUN_VECTORISED Word equal(const Word* values, Word value) {
    Word bits = 0;
#pragma omp simd reduction(| : bits)
    for (Word i = 0; i < 64; ++i) bits |= static_cast<Word>(values[i] == value) << i;
    return bits;
}

HUGRUN_VECTORISED const Word* expand(const Cell& cell, std::size_t index, Word* buffer) {
    if (cell.is_full()) return cell.column.data() + 64 * index;
    if (cell.is_table()) {
        expand_table(cell, index, buffer);
        return buffer;
    }
    const Word low = cell.column ? cell.column->values[0] : cell.word;
    const Word change = cell.column ? low ^ cell.column->values[1] : 0;
    const Word bits = cell.column ? cell.column.data()[index] : 0;
#pragma omp simd
    for (Word i = 0; i < 64; ++i) buffer[i] = low ^ (change & -(bits >> i & 1));
    return buffer;
}

HUGRUN_VECTORISED void write(Word lanes, const Word* values, Word* out) {
#pragma omp simd
    for (Word i = 0; i < 64; ++i) out[i] ^= (out[i] ^ values[i]) & -(lanes >> i & 1);
}

}  // namespace hugrun::lanes::kernels
