#include "runtime/states/outcome_classes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/lanes/vectorised.hpp"
#include "runtime/states/context.hpp"
#include "runtime/states/outcome_draw.hpp"

namespace hugrun::quantum {

using lanes::Lane;
using lanes::Mask;

namespace {

/// Returns the probability that a lane of this class reads 1. The lowest bit of `flipped` is its frame's X.
[[gnu::always_inline]] inline double probability_of_one(const double* weights, Word number, Word flipped) {
    const Word one = 2 * number + (~flipped & 1);
    return weights[one] / (weights[one] + weights[one ^ 1]);
}

HUGRUN_VECTORISED void find_probabilities(const double* weights, const Word* numbers, Word flipped,
                                          double* probabilities) {
#pragma omp simd
    for (Word i = 0; i < 64; ++i) probabilities[i] = probability_of_one(weights, numbers[i], flipped >> i);
}

/// Does the same with a table that has each class's probability of 0, and then that of 1.
void look_up_probabilities(const double* table, const Word* numbers, Word flipped, double* probabilities) {
#pragma GCC unroll 8
    for (Word i = 0, unflipped = ~flipped; i < 64; ++i, unflipped >>= 1)
        probabilities[i] = table[2 * numbers[i] + (unflipped & 1)];
}

/// Appends each lane's bit to its number, for the chosen ones of 64 lanes.
HUGRUN_VECTORISED void append_bits(Word* numbers, Word bits, Word chosen) {
#pragma omp simd
    for (Word i = 0; i < 64; ++i) numbers[i] += (numbers[i] + (bits >> i & 1)) & -(chosen >> i & 1);
}

}  // namespace

Mask draw_values(Qubit qubit, std::array<double, 2> weights, OutcomeDraw& draw, Context& context) {
    const lanes::Lanes& lanes = context.lanes;
    Mask ones;
    // A frame with X turns the outcome and its probability around.
    for (const bool is_flipped : {false, true}) {
        const Mask some =
            lanes.where(lanes.active, {context.frames.x(qubit), ~Word{0}, lanes::spread(!is_flipped)});
        if (some.empty()) continue;
        const Mask reads_one = draw.ones(weights[is_flipped ? 0 : 1] / (weights[0] + weights[1]), some);
        ones = lanes.joined(ones, is_flipped ? lanes.without(some, reads_one) : reads_one);
    }
    return ones;
}

void OutcomeClasses::start(const Context& context) {
    table_ = context.lanes.new_words();
    end_ = 1;
    context.lanes.active.for_each_lane([&](Lane lane) { table_.data()[lane] = 0; });
}

void OutcomeClasses::measure(Qubit qubit, std::span<const double> weights, OutcomeDraw& draw,
                             Context& context) {
    const Mask& active = context.lanes.active;
    Word* const classes = table_.data();
    Word* const flipped = context.frames.x(qubit);
    const lanes::Block block = context.lanes.new_bits();
    Word* const ones = block.data();
    std::fill(ones + active.begin, ones + active.end, 0);

    // Where the classes are far fewer than the lanes, each class's division is done once.
    std::vector<double> table(2 * weights.size() <= active.count() ? weights.size() : 0);
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = probability_of_one(weights.data(), i / 2, ~i);

    // The lanes go in chunks, so that their probabilities stay in the cache.
    constexpr std::uint32_t kChunkWords = 8;
    for (std::uint32_t first = active.begin; first < active.end; first += kChunkWords) {
        const std::uint32_t end = std::min(first + kChunkWords, active.end);
        Lane listed[64 * kChunkWords];
        double probabilities[64 * kChunkWords];
        std::size_t count = 0;
        for (std::uint32_t word = first; word < end; ++word) {
            const Word chosen = active.data()[word];
            if (chosen == ~Word{0}) {
                if (table.empty()) {
                    find_probabilities(weights.data(), classes + 64 * word, flipped[word],
                                       probabilities + count);
                } else {
                    look_up_probabilities(table.data(), classes + 64 * word, flipped[word],
                                          probabilities + count);
                }
                std::iota(listed + count, listed + count + 64, 64 * word);
                count += 64;
                continue;
            }
            for (Word left = chosen; left != 0; left &= left - 1, ++count) {
                const int bit = std::countr_zero(left);
                listed[count] = 64 * word + bit;
                probabilities[count] =
                    probability_of_one(weights.data(), classes[listed[count]], flipped[word] >> bit);
            }
        }
        // If one uncertain outcome is left to chance, all are.
        for (double& probability : std::span(probabilities, count)) {
            const double found = std::exchange(probability, draw.decided(probability));
            if (found == probability && std::abs(found - 0.5) < 0.499) break;
        }
        draw.draws().below(draw.position(), {listed, count}, {probabilities, count}, ones);
        for (std::uint32_t word = first; word < end; ++word)
            append_bits(classes + 64 * word, ones[word] ^ flipped[word], active.data()[word]);
    }
    active.for_each_word([=](std::size_t i, Word lanes) { flipped[i] = (flipped[i] & ~lanes) | ones[i]; });
    end_ *= 2;
}

std::vector<std::uint32_t> OutcomeClasses::renumber(const Context& context) {
    const Mask& active = context.lanes.active;
    Word* const classes = table_.data();
    std::vector<std::uint32_t> numbers(end_);
    active.for_each_lane([&](Lane lane) { numbers[classes[lane]] = 1; });
    // A branch would be missed for every other class.
    std::vector<std::uint32_t> old(std::min(end_, context.lanes.size()) + 1);
    std::uint32_t count = 0;
    for (std::uint32_t number = 0; number < end_; ++number) {
        old[count] = number;
        count += std::exchange(numbers[number], count);
    }
    old.resize(count);
    active.for_each_lane([&](Lane lane) { classes[lane] = numbers[classes[lane]]; });
    end_ = old.size();
    return old;
}

void OutcomeClasses::separate(Context& context) const {
    const Mask& active = context.lanes.active;
    const lanes::Block row = context.lanes.new_bits();
    // Splitting by one bit of the numbers at a time keeps few sides waiting.
    for (;;) {
        Word differing = 0;
        active.for_each_lane(
            [&, first = class_of(active.first())](Lane lane) { differing |= class_of(lane) ^ first; });
        if (differing == 0) return;
        const int bit = std::bit_width(differing) - 1;
        std::fill(row.data() + active.begin, row.data() + active.end, 0);
        active.for_each_lane(
            [&](Lane lane) { row.data()[lane / 64] |= Word{class_of(lane) >> bit & 1} << lane % 64; });
        context.split_by(row.data());
    }
}

}  // namespace hugrun::quantum
