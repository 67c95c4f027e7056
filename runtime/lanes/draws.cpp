#include "runtime/lanes/draws.hpp"

#include <Random123/philox.h>

#include <algorithm>
#include <cmath>

#include "runtime/base/word.hpp"

namespace hugrun::lanes {
namespace {

/// The probability that a tile has more faults than this is below 2^-64.
constexpr unsigned kMostHits = 52;

/// Up to this many faults in a tile are counted without a branch.
constexpr unsigned kUsualHits = 12;

/// Returns the first lane of the mask from `lane` on, or `Lanes::kMost` if there is none.
Word next_lane(const Mask& mask, Word lane) {
    for (; lane / 64 < mask.end; lane = (lane | 63) + 1) {
        if (const Word bits = mask.data()[lane / 64] >> lane % 64; bits != 0)
            return lane + std::countr_zero(bits);
    }
    return Lanes::kMost;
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
    const auto threshold = static_cast<Word>(probability * 0x1p64);
    const Word first_tile = lanes_.first_shot() / 64;
    const unsigned shift = lanes_.first_shot() % 64;
    if (lanes_.are_copies())
        return below_in_tile(position, threshold, first_tile, Word{1} << shift) != 0 ? mask : Mask();
    Mask result{lanes_.new_bits(), mask.begin, mask.end};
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

const std::vector<Draws::Hit>& Draws::hits(Word position, const Rate& rate) {
    hits_.clear();
    const Mask& mask = lanes_.active;
    const Word first = lanes_.first_shot();
    const Word within_tile = (Word{1} << rate.tile_bits_) - 1;
    const Word* const thresholds = rate.thresholds_.data();
    for (Word lane = mask.first(); lane < Lanes::kMost;) {
        const Word start = (first + lane) & ~within_tile;
        const auto [drawn, stream] = random_block(seed_, position, start >> rate.tile_bits_);
        unsigned count = 0;
        for (unsigned k = 0; k < kUsualHits; ++k) count += drawn < thresholds[k] ? 1 : 0;
        while (drawn < thresholds[count]) ++count;

        // The block's other half seeds SplitMix64, which picks that many distinct shots.
        std::uint32_t chosen[kMostHits];
        Word seen = 0;
        for (Word step = 0, found = 0; found < count; ++step) {
            const Word bits = mix(stream, step);
            const auto offset = static_cast<std::uint32_t>(bits & within_tile);
            if ((seen >> offset % 64 & 1) != 0 && std::find(chosen, chosen + found, offset) != chosen + found)
                continue;
            seen |= Word{1} << offset % 64;
            chosen[found++] = offset;
            const Word hit = start + offset - first;
            if (hit < Lanes::kMost && mask.contains(static_cast<Lane>(hit)))
                hits_.push_back({static_cast<Lane>(hit), static_cast<std::uint32_t>(bits >> 32)});
        }
        lane = next_lane(mask, (start | within_tile) - first + 1);
    }
    return hits_;
}

}  // namespace hugrun::lanes
