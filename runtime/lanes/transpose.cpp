#include "runtime/lanes/transpose.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/lanes/lane_bytes.hpp"
#include "runtime/lanes/vectorised.hpp"

namespace hugrun::lanes {
namespace {

static_assert(std::endian::native == std::endian::little);

/// This many squares of 64 by 64 bits are transposed together, so that a whole cache line of each row is
/// used.
constexpr std::size_t kSquares = 8;

/// Exchanges the off-diagonal quarters of every square of `2 * kSide` rows. It takes eight of the
/// rows, which are `kApart` rows apart, and goes on to smaller squares while those rows suffice.
template <unsigned kSide, unsigned kApart>
[[gnu::always_inline]] inline void swap_quarters(Word (&lines)[8]) {
    constexpr Word kLow = ~Word{0} / ((Word{1} << kSide) + 1);
    constexpr unsigned kStep = kSide / kApart;
#pragma GCC unroll 8
    for (unsigned i = 0; i < 8; ++i) {
        if ((i & kStep) != 0) continue;
        const Word upper = lines[i];
        const Word lower = lines[i + kStep];
        lines[i] = (upper & kLow) | (lower << kSide & ~kLow);
        lines[i + kStep] = (upper >> kSide & kLow) | (lower & ~kLow);
    }
    if constexpr (kStep > 1) swap_quarters<kSide / 2, kApart>(lines);
}

template <unsigned kSide, unsigned kApart, std::size_t kWidth>
[[gnu::always_inline]] inline void swap_in_square(Word (*squares)[kWidth], std::size_t square) {
    Word lines[8];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) lines[i] = squares[i * kApart][square];
    swap_quarters<kSide, kApart>(lines);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) squares[i * kApart][square] = lines[i];
}

/// Does three rounds of `swap_quarters` in all squares, with one load and one store of each row.
template <unsigned kSide, unsigned kApart>
[[gnu::always_inline]] inline void swap_in_lines(Word (*squares)[kSquares]) {
#pragma omp simd
    for (std::size_t square = 0; square < kSquares; ++square) swap_in_square<kSide, kApart>(squares, square);
}

/// Transposes up to 64 rows, in the lanes of `width` words from `word` on.
[[gnu::always_inline]] inline void transpose_squares(std::span<const BitRow> rows, std::size_t word,
                                                     std::size_t width, Word (*squares)[kSquares]) {
    if (rows.size() < 64 || width < kSquares) std::memset(squares, 0, 64 * sizeof *squares);
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const BitRow row = rows[i];
        if (width == kSquares) {
            // The processor's own prefetcher cannot follow this many rows.
            __builtin_prefetch(row.data + word + kSquares, 0, 2);
#pragma omp simd
            for (std::size_t j = 0; j < kSquares; ++j) squares[i][j] = row[word + j];
        } else {
            for (std::size_t j = 0; j < width; ++j) squares[i][j] = row[word + j];
        }
    }
    for (unsigned first = 0; first < 8; ++first) swap_in_lines<32, 8>(squares + first);
    for (unsigned first = 0; first < 64; first += 8) swap_in_lines<4, 1>(squares + first);
}

/// A tile has up to this many words of each record, which are written together since they share a cache line.
constexpr std::size_t kTileWords = 8;

/// Holds a tile's transposed squares for each word of a record. The spare row keeps the words of one record
/// in different sets of the cache.
using Tile = Word[kTileWords][65][kSquares];

/// Copies `kBytes` bytes, from the byte `first` of the tile on, to each of the records of `lanes` lanes.
template <std::size_t kBytes>
[[gnu::always_inline]] inline void write_records(const Tile& tile, std::size_t first, std::size_t lanes,
                                                 std::byte* out, std::size_t stride) {
    for (std::size_t square = 0; 64 * square < lanes; ++square) {
        const std::size_t count = std::min<std::size_t>(64, lanes - 64 * square);
        std::byte* record = out + 64 * square * stride + first;
#pragma GCC unroll 4
        for (std::size_t i = 0; i < count; ++i, record += stride) {
#pragma GCC unroll 8
            for (std::size_t byte = 0; byte < kBytes; byte += 8) {
                const auto* word = reinterpret_cast<const std::byte*>(&tile[first / 8 + byte / 8][i][square]);
                std::memcpy(record + byte, word + first % 8, std::min<std::size_t>(kBytes, 8));
            }
        }
    }
}

/// Writes the tile's bytes from `first` up to `last`, in pieces that are powers of 2 of at most `kBytes`.
template <std::size_t kBytes>
[[gnu::always_inline]] inline void write_in_pieces(const Tile& tile, std::size_t first, std::size_t last,
                                                   std::size_t lanes, std::byte* out, std::size_t stride) {
    if (last - first >= kBytes) {
        write_records<kBytes>(tile, first, lanes, out, stride);
        first += kBytes;
    }
    if constexpr (kBytes > 1) write_in_pieces<kBytes / 2>(tile, first, last, lanes, out, stride);
}

/// Transposes the rows of one tile, in the lanes of up to `kSquares` words from `word` on.
HUGRUN_VECTORISED void transpose_tile(std::span<const BitRow> rows, std::size_t word, std::size_t lanes,
                                      std::byte* out, std::size_t stride) {
    alignas(64) Tile tile;
    for (std::size_t first = 0; first < rows.size(); first += 64) {
        transpose_squares(rows.subspan(first, std::min<std::size_t>(64, rows.size() - first)), word,
                          (lanes + 63) / 64, tile[first / 64]);
    }
    write_in_pieces<8 * kTileWords>(tile, 0, (rows.size() + 7) / 8, lanes, out, stride);
}

HUGRUN_VECTORISED void transpose_bytes(Word (*rows)[LaneBytes::kWords], std::size_t words) {
    for (std::size_t first = 0; first < words; first += kSquares) {
#pragma omp simd
        for (std::size_t i = first; i < first + kSquares; ++i) swap_in_square<4, 1>(rows, i);
    }
}

HUGRUN_VECTORISED void clear_bytes(Word (*rows)[LaneBytes::kWords], std::size_t words) {
    for (std::size_t first = 0; first < words; first += kSquares) {
#pragma GCC unroll 8
        for (std::size_t row = 0; row < 8; ++row) std::memset(&rows[row][first], 0, kSquares * sizeof(Word));
    }
}

}  // namespace

void LaneBytes::clear(std::size_t words) { clear_bytes(rows_, words); }

void LaneBytes::transpose(std::size_t words) { transpose_bytes(rows_, words); }

void transpose(std::span<const BitRow> rows, std::uint32_t lanes, std::byte* out, std::size_t stride) {
    for (std::size_t lane = 0; lane < lanes; lane += 64 * kSquares) {
        for (std::size_t first = 0; first < rows.size(); first += 64 * kTileWords) {
            transpose_tile(rows.subspan(first, std::min(64 * kTileWords, rows.size() - first)), lane / 64,
                           std::min(64 * kSquares, lanes - lane), out + lane * stride + first / 8, stride);
        }
    }
}

}  // namespace hugrun::lanes
