// Highway includes this file again for each instruction set.

#include "runtime/lanes/draw_kernels.hpp"

#include <Random123/philox.h>

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/lanes/draw_kernels.cpp"  // NOLINT(bugprone-suspicious-include)
#include <hwy/foreach_target.h>
// These must come after.
#include <hwy/highway.h>

#include "runtime/lanes/instruction_sets.hpp"

HWY_BEFORE_NAMESPACE();
namespace hugrun::lanes::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<Word, DrawKernels::kTiles>;
using Vector = hn::Vec<Tag>;
constexpr std::size_t kWidth = hn::MaxLanes(Tag());

HWY_INLINE Vector splat(Word word) { return hn::Set(Tag(), word); }

/// Highway's `Iota` goes through memory at each call.
alignas(64) constexpr Word kTileOffsets[DrawKernels::kTiles] = {0, 1, 2, 3, 4, 5, 6, 7};

HWY_INLINE Vector tiles_from(Word first) { return splat(first) + hn::Load(Tag(), kTileOffsets); }

/// Returns the products of the low 32 bits of each word and a factor.
HWY_INLINE Vector times(Vector words, std::uint32_t factor) {
#if HWY_TARGET == HWY_SCALAR
    return splat(Word{static_cast<std::uint32_t>(hn::GetLane(words))} * factor);
#else
    const hn::Repartition<std::uint32_t, Tag> halves;
    return hn::MulEven(hn::BitCast(halves, words), hn::Set(halves, factor));
#endif
}

/// Computes `random_block` for `kVectors` vectors of tiles. Each 32-bit part of the counter is kept in the
/// low half of a word, whose high half the multiplication ignores.
template <std::size_t kVectors>
HWY_INLINE void random_blocks(Word seed, Word position, const Vector* tiles, Vector (*blocks)[2]) {
    Vector parts[kVectors][4];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kVectors; ++i) {
        parts[i][0] = splat(position);
        parts[i][1] = splat(position >> 32);
        parts[i][2] = tiles[i];
        parts[i][3] = hn::ShiftRight<32>(tiles[i]);
    }
    Vector keys[2] = {splat(seed), splat(seed >> 32)};
#pragma GCC unroll 10
    for (int round = 0; round < 10; ++round) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kVectors; ++i) {
            const Vector first = times(parts[i][0], PHILOX_M4x32_0);
            const Vector second = times(parts[i][2], PHILOX_M4x32_1);
            parts[i][0] = hn::ShiftRight<32>(second) ^ (parts[i][1] ^ keys[0]);
            parts[i][1] = second;
            parts[i][2] = hn::ShiftRight<32>(first) ^ (parts[i][3] ^ keys[1]);
            parts[i][3] = first;
        }
        keys[0] = keys[0] + splat(PHILOX_W32_0);
        keys[1] = keys[1] + splat(PHILOX_W32_1);
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kVectors; ++i) {
        blocks[i][0] = hn::ShiftLeft<32>(parts[i][1]) | (parts[i][0] & splat(UINT32_MAX));
        blocks[i][1] = hn::ShiftLeft<32>(parts[i][3]) | (parts[i][2] & splat(UINT32_MAX));
    }
}

HWY_INLINE bool is_zero(Vector words) { return hn::AllTrue(Tag(), words == hn::Zero(Tag())); }

/// The rounds of one vector each wait for the last, so this many vectors are computed side by side.
constexpr std::size_t kInterleaved = kWidth == 8 ? 4 : 2;
constexpr std::size_t kBatch = kInterleaved * kWidth;

HWY_INLINE void eight_blocks(Word seed, Word position, Word first_tile, Word* first_words,
                             Word* second_words) {
    constexpr std::size_t kVectors = DrawKernels::kTiles / kWidth;
    Vector tiles[kVectors];
    Vector found[kVectors][2];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kVectors; ++i) tiles[i] = tiles_from(first_tile + i * kWidth);
    random_blocks<kVectors>(seed, position, tiles, found);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kVectors; ++i) {
        hn::StoreU(found[i][0], Tag(), first_words + i * kWidth);
        hn::StoreU(found[i][1], Tag(), second_words + i * kWidth);
    }
}

void blocks(Word seed, Word position, Word first_tile, std::size_t tile_count, Word* first_words,
            Word* second_words) {
    for (std::size_t i = 0; i < tile_count; i += DrawKernels::kTiles)
        eight_blocks(seed, position, first_tile + i, first_words + i, second_words + i);
}

HWY_INLINE void below_in_batch(Word seed, Word position, Word first_tile, Word threshold, const Word* lanes,
                               Word* out) {
    Vector tiles[kInterleaved];
    Vector undecided[kInterleaved];
    Vector below[kInterleaved];
    Vector any = hn::Zero(Tag());
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kInterleaved; ++i) {
        tiles[i] = tiles_from(first_tile + i * kWidth);
        undecided[i] = hn::LoadU(Tag(), lanes + i * kWidth);
        below[i] = hn::Zero(Tag());
        any = any | undecided[i];
    }
    for (; threshold != 0 && !is_zero(any); ++position, threshold <<= 2) {
        Vector blocks[kInterleaved][2];
        random_blocks<kInterleaved>(seed, position, tiles, blocks);
        any = hn::Zero(Tag());
#pragma GCC unroll 8
        for (std::size_t i = 0; i < kInterleaved; ++i) {
#pragma GCC unroll 2
            for (const unsigned half : {0, 1}) {
                const Vector digit = splat(spread(threshold << half >> 63 != 0));
                below[i] = below[i] | hn::AndNot(blocks[i][half], undecided[i] & digit);
                undecided[i] = hn::AndNot(digit ^ blocks[i][half], undecided[i]);
            }
            any = any | undecided[i];
        }
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kInterleaved; ++i) hn::StoreU(below[i], Tag(), out + i * kWidth);
}

void below(Word seed, Word position, Word first_tile, Word threshold, const Mask& mask, Word* out) {
    Word padded[kBatch] = {};
    for (std::size_t i = mask.begin; i < mask.end; i += kBatch) {
        const bool is_whole = i + kBatch <= mask.end;
        if (!is_whole) std::copy(mask.data() + i, mask.data() + mask.end, padded);
        below_in_batch(seed, position, first_tile + i, threshold, is_whole ? mask.data() + i : padded,
                       is_whole ? out + i : padded);
        if (!is_whole) std::copy_n(padded, mask.end - i, out + i);
    }
}

/// The draws of one fault in a vector of tiles, which are made one pick of each tile at a time.
class Picks {
  public:
    /// The arguments hold the two words of each tile's random block.
    HWY_INLINE Picks(const DrawKernels::Faults& faults, std::size_t first, const Word* drawn,
                     const Word* streams)
        : faults_(faults), streams_(streams) {
        const auto is_wanted = tiles_from(first) < splat(faults.tile_count);
        drawn_ = hn::IfThenElse(is_wanted, hn::LoadU(Tag(), drawn), splat(~Word{0}));
        first_lanes_ =
            hn::ShiftLeftSame(tiles_from(faults.first_tile + first), static_cast<int>(faults.tile_bits)) -
            splat(faults.first_shot);
    }

    /// Returns which tiles have more than k faults.
    HWY_INLINE hn::Mask<Tag> have_more_than(std::size_t k) const {
        return drawn_ < splat(faults_.thresholds[k]);
    }

    /// Writes pick k of the tiles that have one as the bytes of a `Hit`, and returns the end. It may write a
    /// whole vector. The earlier picks must have been made.
    HWY_INLINE Word* pick(std::size_t k, Word* out) {
        alignas(64) Word mixed[kWidth];
#pragma omp simd
        for (std::size_t i = 0; i < kWidth; ++i) mixed[i] = mix(streams_[i], k);
        const Vector bits = hn::Load(Tag(), mixed);
        const Vector offset = bits & splat((Word{1} << faults_.tile_bits) - 1);
        const auto is_picked = have_more_than(k);
#pragma GCC unroll 8
        for (std::size_t i = 0; i < k; ++i)
            repeats_ = hn::Or(repeats_, hn::And(is_picked, offset == offsets_[i]));
        offsets_[k] = offset;
        const Vector lane = (first_lanes_ + offset) & splat(UINT32_MAX);
        return out + hn::CompressStore(hn::AndNot(splat(UINT32_MAX), bits) | lane, is_picked, Tag(), out);
    }

    /// Returns whether a tile has picked a shot twice.
    HWY_INLINE bool has_repeat() const { return !hn::AllFalse(Tag(), repeats_); }

  private:
    /// This is a copy, so the compiler knows that writing a hit leaves it alone.
    DrawKernels::Faults faults_;
    const Word* streams_;
    Vector drawn_;
    /// The lane at which each tile starts, which wraps around below 0.
    Vector first_lanes_;
    Vector offsets_[DrawKernels::kMostHits];
    hn::Mask<Tag> repeats_ = hn::FirstN(Tag(), 0);
};

/// Keeps the hits that are in the mask's lanes, and returns their end. No branch depends on the mask's bits,
/// since the processor could not predict it.
HWY_INLINE Word* keep_within(const Mask& mask, Word* first, const Word* last) {
    const Word* const words = mask.data();
    const std::uint32_t begin = mask.begin;
    const std::uint32_t end = mask.end;
    Word* out = first;
    for (; first != last; ++first) {
        const auto lane = static_cast<Lane>(*first);
        const std::uint32_t word = std::clamp(lane / 64, begin, end - 1);
        *out = *first;
        out += words[word] >> lane % 64 & static_cast<Word>(word == lane / 64);
    }
    return out;
}

Draws::Hit* hits(const DrawKernels::Faults& faults, const Mask& mask, Draws::Hit* out) {
    // So many picks are made without asking whether any tile needs them, since that answer comes late.
    constexpr std::size_t kUsualPicks = 8;
    static_assert(kUsualPicks <= DrawKernels::kUsualHits && sizeof(Draws::Hit) == sizeof(Word));
    Word drawn[DrawKernels::kTiles];
    Word streams[DrawKernels::kTiles];
    eight_blocks(faults.seed, faults.position, faults.first_tile, drawn, streams);
    Word* const first = reinterpret_cast<Word*>(out);
    Word* last = first;
    for (std::size_t tile = 0; tile < faults.tile_count; tile += kWidth) {
        Picks picks(faults, tile, drawn + tile, streams + tile);
#pragma GCC unroll 8
        for (std::size_t k = 0; k < kUsualPicks; ++k) last = picks.pick(k, last);
        for (std::size_t k = kUsualPicks; !hn::AllFalse(Tag(), picks.have_more_than(k)); ++k)
            last = picks.pick(k, last);
        if (picks.has_repeat()) return nullptr;
    }
    return out + ((faults.is_mask_full ? last : keep_within(mask, first, last)) - first);
}

DrawKernels kernels(std::string_view name) { return {name, blocks, below, hits}; }

}  // namespace hugrun::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hugrun::lanes {

std::span<const DrawKernels> available_draw_kernels() {
    static const std::vector<DrawKernels> available = HUGRUN_FOR_EACH_INSTRUCTION_SET(kernels);
    return available;
}

}  // namespace hugrun::lanes
#endif
