#include "runtime/lanes/draws.hpp"

#include <Random123/philox.h>

#include <algorithm>
#include <cmath>

#include "runtime/base/word.hpp"
#include "runtime/lanes/draw_kernels.hpp"
#include "runtime/lanes/lane_bytes.hpp"
#include "runtime/lanes/vectorised.hpp"

namespace hugrun::lanes {
namespace {

constexpr unsigned kMostHits = DrawKernels::kMostHits;
constexpr unsigned kUsualHits = DrawKernels::kUsualHits;

/// Returns the first 64 binary digits of a probability that is below 1.
Word threshold_of(double probability) {
    return probability > 0 ? static_cast<Word>(probability * 0x1p64) : 0;
}

/// Returns the first lane of the mask from `lane` on, or `Lanes::kMost` if there is none.
Word next_lane(const Mask& mask, Word lane) {
    for (; lane / 64 < mask.end; lane = (lane | 63) + 1) {
        if (const Word bits = mask.data()[lane / 64] >> lane % 64; bits != 0)
            return lane + std::countr_zero(bits);
    }
    return Lanes::kMost;
}

/// Returns whether these 64 lanes are those of one word, in order.
HUGRUN_VECTORISED bool is_whole_word(const Lane* lanes) {
    const Lane first = lanes[0] / 64 * 64;
    Lane difference = 0;
#pragma omp simd reduction(| : difference)
    for (Lane i = 0; i < 64; ++i) difference |= lanes[i] ^ (first + i);
    return difference == 0;
}

/// Returns the largest of 64 lanes, once `shift` has been added to each modulo 2^32.
HUGRUN_VECTORISED Lane largest_shifted(const Lane* lanes, Lane shift) {
    Lane largest = 0;
#pragma omp simd reduction(max : largest)
    for (Lane i = 0; i < 64; ++i) largest = std::max(largest, lanes[i] + shift);
    return largest;
}

/// Compares the first eight binary digits of 64 numbers with those of their probabilities. Returns which
/// numbers are below, and which are equal so far.
HUGRUN_VECTORISED std::array<Word, 2> compare_digits(const std::uint8_t* numbers,
                                                     const double* probabilities) {
    Word below = 0;
    Word tied = 0;
    for (unsigned half = 0; half < 64; half += 32) {
        std::uint32_t below_in_half = 0;
        std::uint32_t tied_in_half = 0;
#pragma omp simd reduction(| : below_in_half, tied_in_half)
        for (std::uint32_t i = 0; i < 32; ++i) {
            const int difference = (numbers + half)[i] - static_cast<int>(256 * (probabilities + half)[i]);
            below_in_half |= static_cast<std::uint32_t>(difference < 0) << i;
            tied_in_half |= static_cast<std::uint32_t>(difference == 0) << i;
        }
        below |= Word{below_in_half} << half;
        tied |= Word{tied_in_half} << half;
    }
    return {below, tied};
}

}  // namespace

std::array<Word, 2> random_block(Word seed, Word position, Word tile) {
    const auto low = [](Word word) { return static_cast<std::uint32_t>(word); };
    const philox4x32_ctr_t counter = {{low(position), low(position >> 32), low(tile), low(tile >> 32)}};
    const philox4x32_ctr_t block = philox4x32(counter, (philox4x32_key_t{{low(seed), low(seed >> 32)}}));
    return {Word{block.v[1]} << 32 | block.v[0], Word{block.v[3]} << 32 | block.v[2]};
}

Rate::Rate(double probability) : probability_(probability) {
    if (probability <= 0) return;
    while (tile_bits_ < 32 && std::ldexp(probability, static_cast<int>(tile_bits_)) < 4) ++tile_bits_;
    const double shots = std::ldexp(1, static_cast<int>(tile_bits_));
    const auto most = static_cast<unsigned>(std::min<double>(shots, kMostHits));
    std::vector<double> chances(most + 1);
    double weight = 1;  // (shots choose k) * probability^k
    for (unsigned k = 0; k <= most; ++k) {
        chances[k] =
            k == shots ? weight : weight * std::exp((shots - k) * std::log1p(-std::min(probability, 1.0)));
        weight *= (shots - k) / (k + 1) * probability;
    }
    // Entry k is the chance of more than k faults. Summing from the tail keeps small chances exact.
    thresholds_.resize(most);
    double tail = 0;
    for (unsigned k = most; k-- > 0;) {
        tail += chances[k + 1];
        thresholds_[k] = tail >= 1 ? ~Word{0} : static_cast<Word>(std::ldexp(tail, 64));
    }
    thresholds_.resize(std::max(most, kUsualHits) + 1);
}

Draws::Draws(const Lanes& lanes, Word seed, const DrawKernels* kernels)
    : lanes_(lanes), seed_(seed), kernels_(kernels != nullptr ? kernels : available_draw_kernels().data()) {}

Word Draws::below_in_tile(Word position, Word threshold, Word tile, Word undecided) const {
    Word below = 0;
    for (; undecided != 0 && threshold != 0; ++position) {
        for (const Word bits : random_block(seed_, position, tile)) {
            const Word digit = spread(threshold >> 63 != 0);
            below |= undecided & digit & ~bits;
            undecided &= ~(digit ^ bits);
            threshold <<= 1;
        }
    }
    return below;
}

Mask Draws::below(Word position, double probability, const Mask& mask) const {
    if (probability >= 1 || mask.empty()) return mask;
    const Word threshold = threshold_of(probability);
    const Word first_tile = lanes_.first_shot() / 64;
    const unsigned shift = lanes_.first_shot() % 64;
    if (lanes_.are_copies())
        return below_in_tile(position, threshold, first_tile, Word{1} << shift) != 0 ? mask : Mask();
    Mask result{lanes_.new_bits(), mask.begin, mask.end};
    if (shift == 0 && mask.end - mask.begin >= 4) {
        kernels_->below(seed_, position, first_tile, threshold, mask, result.block.data());
        result.trim();
        return result;
    }
    for (std::uint32_t i = mask.begin; i < mask.end; ++i) {
        const Word lanes = mask.data()[i];
        Word below = below_in_tile(position, threshold, first_tile + i, lanes << shift) >> shift;
        if (shift != 0)
            below |= below_in_tile(position, threshold, first_tile + i + 1, lanes >> (64 - shift))
                     << (64 - shift);
        result.block.data()[i] = below;
    }
    result.trim();
    return result;
}

void Draws::below(Word position, std::span<const Lane> lanes, std::span<const double> probabilities,
                  Word* ones) const {
    const auto shot_of = [first = lanes_.first_shot(), kept = spread(!lanes_.are_copies())](Lane lane) {
        return first + (lane & kept);
    };
    const auto is_below = [&](std::size_t i) {
        const Word shot = shot_of(lanes[i]);
        return probabilities[i] >= 1 ||
               below_in_tile(position, threshold_of(probabilities[i]), shot / 64, Word{1} << shot % 64) != 0;
    };
    for (std::size_t begin = 0, end = 0; begin < lanes.size(); begin = end) {
        // These lanes are all within the tiles that one `LaneBytes` holds.
        const Word first_tile = shot_of(lanes[begin]) / 64;
        Word last = 0;
        for (; end + 64 <= lanes.size() && !lanes_.are_copies(); end += 64) {
            const Word index = largest_shifted(&lanes[end], static_cast<Lane>(shot_of(0) - 64 * first_tile));
            if (index >= 64 * LaneBytes::kWords) break;
            last = std::max(last, index);
        }
        for (; end < lanes.size(); ++end) {
            const Word index = shot_of(lanes[end]) - 64 * first_tile;
            if (index >= 64 * LaneBytes::kWords) break;
            last = std::max(last, index);
        }
        const std::size_t tile_count = (last / 64 / DrawKernels::kTiles + 1) * DrawKernels::kTiles;
        if (4 * (end - begin) <= tile_count) {
            for (std::size_t i = begin; i < end; ++i)
                ones[lanes[i] / 64] |= static_cast<Word>(is_below(i)) << lanes[i] % 64;
            continue;
        }

        // The first eight digits of each number decide 255 lanes in 256.
        LaneBytes numbers;
        for (Word i = 0; i < 4; ++i)
            kernels_->blocks(seed_, position + i, first_tile, tile_count, numbers.row(7 - 2 * i),
                             numbers.row(6 - 2 * i));
        numbers.transpose(tile_count);
        std::size_t i = begin;
        // Whole words of lanes, as in final sampling, are compared with no store for each lane.
        for (; lanes_.first_shot() % 64 == 0 && !lanes_.are_copies() && i + 64 <= end &&
               is_whole_word(&lanes[i]);
             i += 64) {
            const auto first = static_cast<Lane>(shot_of(lanes[i]) - 64 * first_tile);
            std::uint8_t in_order[64];
            for (Lane eighth = 0; eighth < 8; ++eighth) {
#pragma GCC unroll 8
                for (Lane k = 0; k < 8; ++k) in_order[8 * eighth + k] = numbers[(first / 8 + eighth) * 8 + k];
            }
            auto [below, tied] = compare_digits(in_order, &probabilities[i]);
            for (; tied != 0; tied &= tied - 1)
                below |= is_below(i + std::countr_zero(tied)) ? tied & -tied : 0;
            ones[lanes[i] / 64] |= below;
        }
        for (; i < end; ++i) {
            const Lane lane = lanes[i];
            const int number = numbers[static_cast<Lane>(shot_of(lane) - 64 * first_tile)];
            const auto digits = static_cast<int>(256 * probabilities[i]);
            bool is_one = number < digits;
            if (number == digits) [[unlikely]]
                is_one = is_below(i);
            ones[lane / 64] |= static_cast<Word>(is_one) << lane % 64;
        }
    }
}

Draws::Hit* Draws::hits_in_tile(Word position, const Rate& rate, Word tile, Hit* out) const {
    const Word* const thresholds = rate.thresholds_.data();
    const auto [drawn, stream] = random_block(seed_, position, tile);
    unsigned count = 0;
    for (unsigned k = 0; k < kUsualHits; ++k) count += drawn < thresholds[k] ? 1 : 0;
    while (drawn < thresholds[count]) ++count;

    // The block's other half seeds SplitMix64, which picks that many distinct shots.
    const Word within_tile = (Word{1} << rate.tile_bits_) - 1;
    const Word first_lane = (tile << rate.tile_bits_) - lanes_.first_shot();
    std::uint32_t chosen[kMostHits];
    Word seen = 0;
    for (Word step = 0, found = 0; found < count; ++step) {
        const Word bits = mix(stream, step);
        const auto offset = static_cast<std::uint32_t>(bits & within_tile);
        if ((seen >> offset % 64 & 1) != 0 && std::find(chosen, chosen + found, offset) != chosen + found)
            continue;
        seen |= Word{1} << offset % 64;
        chosen[found++] = offset;
        const Word lane = first_lane + offset;
        if (lane < Lanes::kMost && lanes_.active.contains(static_cast<Lane>(lane)))
            *out++ = {static_cast<Lane>(lane), static_cast<std::uint32_t>(bits >> 32)};
    }
    return out;
}

std::span<const Draws::Hit> Draws::hits(Word position, const Rate& rate) {
    constexpr std::size_t kRoom = DrawKernels::kTiles * kMostHits;
    const Mask& mask = lanes_.active;
    const Word first = lanes_.first_shot();
    const unsigned tile_bits = rate.tile_bits_;
    const Word last_tile = (first + mask.last()) >> tile_bits;
    if (hits_.empty()) hits_.resize(kRoom);
    if (first >> tile_bits == last_tile)
        return {hits_.data(), hits_in_tile(position, rate, last_tile, hits_.data())};
    const auto first_lane_after = [&](Word tile) {
        return tile == last_tile ? Lanes::kMost : next_lane(mask, ((tile + 1) << tile_bits) - first);
    };
    std::size_t count = 0;
    for (Word lane = mask.first(); lane < Lanes::kMost;) {
        if (hits_.size() < count + kRoom) hits_.resize(2 * count + kRoom);
        const Word tile = (first + lane) >> tile_bits;
        const std::size_t tile_count = std::min<Word>(last_tile - tile, DrawKernels::kTiles - 1) + 1;
        Hit* end = nullptr;
        // The kernel gives up if a tile picks a shot twice, which small tiles often do.
        if (tile_count > 1 && tile_bits >= 8 && tile_bits <= 16) {
            const bool is_mask_full = tile << tile_bits >= first &&
                                      ((tile + tile_count) << tile_bits) - first <= lanes_.size() &&
                                      lanes_.are_all_active();
            end = kernels_->hits(
                {seed_, position, first, tile_bits, rate.thresholds_.data(), tile, tile_count, is_mask_full},
                mask, hits_.data() + count);
        }
        if (end != nullptr) {
            lane = first_lane_after(tile + tile_count - 1);
        } else {
            end = hits_.data() + count;
            for (std::size_t done = 0; done < tile_count && lane < Lanes::kMost; ++done) {
                end = hits_in_tile(position, rate, (first + lane) >> tile_bits, end);
                lane = first_lane_after((first + lane) >> tile_bits);
            }
        }
        count = end - hits_.data();
    }
    return {hits_.data(), count};
}

}  // namespace hugrun::lanes
