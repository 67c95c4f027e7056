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

}  // namespace

HUGRUN_VECTORISED std::uint32_t count(const Mask& mask) {
    std::uint32_t count = 0;
    for (std::uint32_t i = mask.begin; i < mask.end; ++i) count += std::popcount(mask.data()[i]);
    return count;
}

HUGRUN_VECTORISED void list(const Mask& mask, std::uint32_t count, Lane* out) {
    3 * count < mask.end - mask.begin ? list_by<1>(mask, out) : list_by<kListSlack>(mask, out);
}

HUGRUN_VECTORISED bool is_clear(const Mask& mask, BitRow row) {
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

HUGRUN_VECTORISED void copy(const Mask& mask, BitRow row, Word* out) {
    mask.for_each_word([=](std::size_t i, Word) { out[i] = row[i]; });
}

HUGRUN_VECTORISED void filter(const Mask& mask, BitRow row, Word* out) {
    mask.for_each_word([=](std::size_t i, Word lanes) { out[i] = row[i] & lanes; });
}

HUGRUN_VECTORISED void divide(const Mask& mask, BitRow row, Word* no, Word* yes) {
    mask.for_each_word([=](std::size_t i, Word lanes) {
        const Word bits = row[i];
        no[i] = ~bits & lanes;
        yes[i] = bits & lanes;
    });
}

HUGRUN_VECTORISED void combine(const Mask& mask, TruthTable table, const Word* a, const Word* b, Word* out) {
    mask.for_each_word([=](std::size_t i, Word) {
        out[i] = (a[i] & (table.of_a ^ (b[i] & table.of_both))) ^ (b[i] & table.of_b);
    });
}

HUGRUN_VECTORISED void write(const Mask& mask, BitRow row, Word* out) {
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

HUGRUN_VECTORISED void mix(const Mask& mask, std::array<Word, 4> coefficients, Word* x, Word* z) {
    mask.for_each_word([=](std::size_t i, Word lanes) {
        const Word old_x = x[i] & lanes;
        const Word old_z = z[i] & lanes;
        x[i] ^= (old_x & coefficients[0]) ^ (old_z & coefficients[1]);
        z[i] ^= (old_x & coefficients[2]) ^ (old_z & coefficients[3]);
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
