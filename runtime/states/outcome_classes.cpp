#include "runtime/states/outcome_classes.hpp"

#include <algorithm>

#include "runtime/states/context.hpp"
#include "runtime/states/outcome_draw.hpp"

namespace hugrun::quantum {

using lanes::Lane;
using lanes::Mask;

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
    const auto bit = [](const Word* row, Lane lane) { return row[lane / 64] >> lane % 64 & 1; };

    constexpr std::size_t kChunk = 512;
    for (std::span left = context.lanes.listed(active); !left.empty();) {
        const std::span chunk = left.first(std::min(kChunk, left.size()));
        left = left.subspan(chunk.size());
        double probabilities[kChunk];
        for (std::size_t i = 0; i < chunk.size(); ++i) {
            const double* const pair = &weights[2 * classes[chunk[i]]];
            probabilities[i] = draw.decided(pair[1 - bit(flipped, chunk[i])] / (pair[0] + pair[1]));
        }
        draw.draws().below(draw.position(), chunk, {probabilities, chunk.size()}, ones);
        for (const Lane lane : chunk)
            classes[lane] = 2 * classes[lane] + (bit(ones, lane) ^ bit(flipped, lane));
    }
    active.for_each_word([=](std::size_t i, Word lanes) { flipped[i] = (flipped[i] & ~lanes) | ones[i]; });
    end_ *= 2;
}

std::vector<std::uint32_t> OutcomeClasses::renumber(const Context& context) {
    const Mask& active = context.lanes.active;
    Word* const classes = table_.data();
    std::vector<std::uint32_t> numbers(end_);
    active.for_each_lane([&](Lane lane) { numbers[classes[lane]] = 1; });
    std::vector<std::uint32_t> old;
    for (std::uint32_t number = 0; number < end_; ++number) {
        if (std::exchange(numbers[number], old.size()) != 0) old.push_back(number);
    }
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
