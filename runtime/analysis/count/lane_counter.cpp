#include "runtime/analysis/count/lane_counter.hpp"

#include <cmath>

#include "runtime/lanes/vectorised.hpp"

namespace hugrun::analysis {
namespace {

/// Adds one bit of an amount, and the carries, to a plane. Returns whether any lane carries to the next
/// plane.
HUGRUN_VECTORISED bool add_bit(const Word* mask, Word bit, Word* __restrict plane, Word* __restrict carries,
                               std::size_t words) {
    Word any = 0;
#pragma omp simd reduction(| : any)
    for (std::size_t i = 0; i < words; ++i) {
        const Word added = mask[i] & bit;
        const Word differ = plane[i] ^ added;
        const Word carry = (plane[i] & added) | (differ & carries[i]);
        plane[i] = differ ^ carries[i];
        carries[i] = carry;
        any |= carry;
    }
    return any != 0;
}

HUGRUN_VECTORISED std::uint64_t count_ones(const Word* words, std::size_t count) {
    std::uint64_t ones = 0;
    for (std::size_t i = 0; i < count; ++i) ones += std::popcount(words[i]);
    return ones;
}

}  // namespace

void LaneCounter::start(std::uint32_t size) {
    size_ = size;
    common_ = 0;
    planes_.clear();
}

void LaneCounter::add(const lanes::Mask& mask, std::uint64_t amount) {
    add({mask.data() + mask.begin, mask.data() + mask.end}, mask.begin, amount);
}

void LaneCounter::add(const LaneCounter& other, std::uint64_t factor) {
    common_ += other.common_ * factor;
    for (std::size_t plane = 0; plane < other.planes_.size(); ++plane)
        add(other.planes_[plane], 0, factor << plane);
}

void LaneCounter::add(std::span<const Word> bits, std::size_t begin, std::uint64_t amount) {
    carries_.assign(bits.size(), 0);
    bool has_carry = false;
    for (std::size_t plane = 0; amount != 0 || has_carry; ++plane, amount /= 2) {
        if (plane == planes_.size()) planes_.emplace_back(words());
        if (amount % 2 == 0 && !has_carry) continue;
        has_carry = add_bit(bits.data(), lanes::spread(amount % 2 != 0), planes_[plane].data() + begin,
                            carries_.data(), carries_.size());
    }
}

std::uint64_t LaneCounter::extreme(bool is_largest) const {
    // From the top bit down, only the lanes that have the better bit stay candidates, if any has it.
    std::vector<Word> candidates(words(), ~Word{0});
    candidates.back() >>= 64 * words() - size_;
    std::vector<Word> better(words());
    std::uint64_t found = 0;
    for (auto plane = planes_.rbegin(); plane != planes_.rend(); ++plane) {
        Word any = 0;
        for (std::size_t i = 0; i < better.size(); ++i)
            any |= better[i] = candidates[i] & ((*plane)[i] ^ lanes::spread(!is_largest));
        if (any != 0) candidates.swap(better);
        found = 2 * found + ((any != 0) == is_largest ? 1 : 0);
    }
    return found;
}

Totals LaneCounter::totals() const {
    Totals totals = Totals::of(size_, common_);
    if (planes_.empty()) return totals;
    for (int bit = 0; const std::vector<Word>& plane : planes_)
        totals.sum += std::ldexp(static_cast<long double>(count_ones(plane.data(), plane.size())), bit++);
    totals.min += extreme(false);
    totals.max += extreme(true);
    return totals;
}

}  // namespace hugrun::analysis
