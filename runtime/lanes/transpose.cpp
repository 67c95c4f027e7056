#include "runtime/lanes/transpose.hpp"

#include <algorithm>
#include <cstring>

namespace hugrun::lanes {
namespace {

static_assert(std::endian::native == std::endian::little);

/// This many squares of 64 by 64 bits are turned side by side, which reads a cache line of each row.
constexpr std::size_t kSquares = 8;
using Squares = Word[64][kSquares];

/// Exchanges the off-diagonal quarters of every square of side 2 kSide.
template <unsigned kSide>
void turn(Squares& squares) {
    constexpr Word kLow = ~Word{0} / ((Word{1} << kSide) + 1);
    for (unsigned base = 0; base < 64; base += 2 * kSide) {
        Word* const upper = &squares[0][0] + base * kSquares;
        Word* const lower = upper + kSide * kSquares;
#pragma omp simd
        for (std::size_t i = 0; i < kSide * kSquares; ++i) {
            const Word moved = ((upper[i] >> kSide) ^ lower[i]) & kLow;
            upper[i] ^= moved << kSide;
            lower[i] ^= moved;
        }
    }
    if constexpr (kSide > 1) turn<kSide / 2>(squares);
}

}  // namespace

void transpose(std::span<const BitRow> rows, std::uint32_t lanes, std::byte* out, std::size_t stride) {
    const std::size_t words = (lanes + 63) / 64;
    for (std::size_t word = 0; word < words; word += kSquares) {
        const std::size_t width = std::min(kSquares, words - word);
        const std::size_t count = std::min(64 * kSquares, lanes - 64 * word);
        for (std::size_t first = 0; first < rows.size(); first += 64) {
            const std::size_t height = std::min<std::size_t>(64, rows.size() - first);
            alignas(64) Squares squares;
            if (height < 64 || width < kSquares) std::memset(squares, 0, sizeof squares);
            for (std::size_t i = 0; i < height; ++i) {
                const BitRow row = rows[first + i];
#pragma omp simd
                for (std::size_t j = 0; j < width; ++j) squares[i][j] = row[word + j];
            }
            turn<32>(squares);
            std::byte* record = out + 64 * word * stride + first / 8;
            const std::size_t bytes = (height + 7) / 8;
            for (std::size_t lane = 0; lane < count; ++lane, record += stride) {
                Word bits = squares[lane % 64][lane / 64];
                if (bytes == 8) {
                    std::memcpy(record, &bits, 8);
                    continue;
                }
                for (std::size_t i = 0; i < bytes; ++i, bits >>= 8) record[i] = static_cast<std::byte>(bits);
            }
        }
    }
}

}  // namespace hugrun::lanes
