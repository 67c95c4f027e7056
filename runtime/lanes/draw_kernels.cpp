// Highway includes this file again for each instruction set.

#include "runtime/lanes/draw_kernels.hpp"

#include <Random123/philox.h>

#include <algorithm>
#include <cstring>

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

/// SplitMix64 adds this to its state for each output, so `mix(state, i)` is `mix(state + i * kMixStep, 0)`.
constexpr Word kMixStep = 0x9e3779b97f4a7c15;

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

/// The picks of all tiles, one tile's after another's. Whole vectors are written, which may pass the end.
struct Picks {
    /// The numbers of picks that are written, and mixed, at a time.
    static constexpr std::size_t kStep = 16;
    static constexpr std::size_t kMixed = kWidth == 8 ? 16 : 8;
    static constexpr std::size_t kRoom = (DrawKernels::kTiles + 1) * DrawKernels::kMostHits + 2 * kStep;

    /// At first, the state of SplitMix64 that the pick comes from. Then, its output.
    alignas(64) Word bits[kRoom];
    /// At first, the lane at which the tile starts. Then, the lane that is picked. Both wrap around below 0.
    alignas(64) std::uint32_t lanes[kRoom];
    std::size_t count = 0;
    std::size_t most_in_a_tile = 0;
};

using LaneTag = hn::CappedTag<std::uint32_t, Picks::kStep>;
constexpr std::size_t kLaneWidth = hn::MaxLanes(LaneTag());

HWY_INLINE void count_picks(const DrawKernels::Faults& faults, Picks& picks) {
    Word drawn[DrawKernels::kTiles];
    Word streams[DrawKernels::kTiles];
    Word counts[DrawKernels::kTiles];
    eight_blocks(faults.seed, faults.position, faults.first_tile, drawn, streams);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < DrawKernels::kTiles; i += kWidth) {
        Vector count = hn::Zero(Tag());
#pragma GCC unroll 12
        for (std::size_t k = 0; k < DrawKernels::kUsualHits; ++k)
            count = count - hn::VecFromMask(Tag(), hn::LoadU(Tag(), drawn + i) < splat(faults.thresholds[k]));
        hn::StoreU(count, Tag(), counts + i);
    }

    alignas(64) static constexpr auto kSteps = [] {
        std::array<Word, DrawKernels::kMostHits + Picks::kStep> steps = {};
        for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = i * kMixStep;
        return steps;
    }();
    std::size_t total = 0;
    std::size_t most = 0;
    for (std::size_t tile = 0; tile < faults.tile_count; ++tile) {
        std::size_t count = counts[tile];
        while (drawn[tile] < faults.thresholds[count]) ++count;
        const Vector stream = splat(streams[tile]);
        const auto start = hn::Set(
            LaneTag(),
            static_cast<std::uint32_t>(((faults.first_tile + tile) << faults.tile_bits) - faults.first_shot));
        std::size_t first = 0;
        do {
#pragma GCC unroll 8
            for (std::size_t i = 0; i < Picks::kStep; i += kWidth)
                hn::StoreU(stream + hn::Load(Tag(), &kSteps[first + i]), Tag(),
                           picks.bits + total + first + i);
#pragma GCC unroll 8
            for (std::size_t i = 0; i < Picks::kStep; i += kLaneWidth)
                hn::StoreU(start, LaneTag(), picks.lanes + total + first + i);
            first += Picks::kStep;
        } while (first < count);
        total += count;
        most = std::max(most, count);
    }
    std::fill_n(picks.bits + total, Picks::kMixed, 0);
    std::fill_n(picks.lanes + total, Picks::kMixed, 0);
    picks.count = total;
    picks.most_in_a_tile = most;
}

/// Returns whether two picks are of the same lane. Those of one tile are close together.
HWY_INLINE bool has_repeat(Picks& picks) {
    // A fixed number of comparisons is enough for most tiles, and needs no branch.
    constexpr std::size_t kUsualDistances = 8;
    const std::size_t distances = std::max(picks.most_in_a_tile, kUsualDistances + 1) - 1;
    // What follows the last pick must equal nothing else.
    alignas(64) static constexpr auto kPadding = [] {
        std::array<std::uint32_t, DrawKernels::kMostHits + 2 * Picks::kStep> lanes = {};
        for (std::uint32_t i = 0; i < lanes.size(); ++i) lanes[i] = INT32_MAX - i;
        return lanes;
    }();
    for (std::size_t i = 0; i < distances + kLaneWidth; i += kLaneWidth)
        hn::StoreU(hn::Load(LaneTag(), &kPadding[i]), LaneTag(), picks.lanes + picks.count + i);
    auto repeats = hn::FirstN(LaneTag(), 0);
    for (std::size_t i = 0; i < picks.count; i += kLaneWidth) {
        const auto lanes = hn::Load(LaneTag(), picks.lanes + i);
#pragma GCC unroll 8
        for (std::size_t distance = 1; distance <= kUsualDistances; ++distance)
            repeats = hn::Or(repeats, lanes == hn::LoadU(LaneTag(), picks.lanes + i + distance));
        for (std::size_t distance = kUsualDistances + 1; distance <= distances; ++distance)
            repeats = hn::Or(repeats, lanes == hn::LoadU(LaneTag(), picks.lanes + i + distance));
    }
    return !hn::AllFalse(LaneTag(), repeats);
}

Draws::Hit* hits(const DrawKernels::Faults& faults, const Mask& mask, Draws::Hit* out) {
    Picks picks;
    count_picks(faults, picks);
    const std::uint32_t within_tile = (std::uint32_t{1} << faults.tile_bits) - 1;
    const std::size_t count = picks.count;
    for (std::size_t first = 0; first < count; first += Picks::kMixed) {
#pragma omp simd
        for (std::size_t i = first; i < first + Picks::kMixed; ++i) {
            picks.bits[i] = mix(picks.bits[i], 0);
            picks.lanes[i] += static_cast<std::uint32_t>(picks.bits[i]) & within_tile;
        }
    }

    if (faults.is_mask_full) {
        static_assert(DrawKernels::kTiles * DrawKernels::kMostHits % Picks::kMixed == 0);
        for (std::size_t first = 0; first < count; first += Picks::kMixed) {
#pragma omp simd
            for (std::size_t i = first; i < first + Picks::kMixed; ++i)
                picks.bits[i] = (picks.bits[i] & ~Word{UINT32_MAX}) | picks.lanes[i];
            std::memcpy(out + first, picks.bits + first, Picks::kMixed * sizeof(Word));
        }
        return has_repeat(picks) ? nullptr : out + count;
    }

    // No branch depends on the mask's bits, since the processor could not predict it.
    const Word first_lane = (faults.first_tile << faults.tile_bits) - faults.first_shot;
    const bool are_all_defined = as_signed(first_lane) >= std::int64_t{64} * mask.begin &&
                                 first_lane + (faults.tile_count << faults.tile_bits) <= Word{64} * mask.end;
    const Word* const words = mask.data();
    const std::uint32_t begin = mask.begin;
    const std::uint32_t end = mask.end;
    if (are_all_defined) {
        for (std::size_t i = 0; i < count; ++i) {
            const Lane lane = picks.lanes[i];
            *out = std::bit_cast<Draws::Hit>((picks.bits[i] & ~Word{UINT32_MAX}) | lane);
            out += words[lane / 64] >> lane % 64 & 1;
        }
    } else {
        for (std::size_t i = 0; i < count; ++i) {
            const Lane lane = picks.lanes[i];
            const std::uint32_t word = std::clamp(lane / 64, begin, end - 1);
            *out = std::bit_cast<Draws::Hit>((picks.bits[i] & ~Word{UINT32_MAX}) | lane);
            out += words[word] >> lane % 64 & static_cast<Word>(word == lane / 64);
        }
    }
    return has_repeat(picks) ? nullptr : out;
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
