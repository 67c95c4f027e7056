#include "runtime/states/near_clifford/advance.hpp"

#include <algorithm>

#include "runtime/lanes/kernels.hpp"
#include "runtime/lanes/vectorised.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

using lanes::Lane;
using lanes::Mask;

/// Returns the bit that most lanes have, judging by the first few.
bool usual_bit(const Word* row, const Mask& mask) {
    int balance = 0;
    for (std::uint32_t i = mask.begin; i < std::min(mask.end, mask.begin + 8); ++i)
        balance += std::popcount(mask.data()[i] & row[i]) - std::popcount(mask.data()[i] & ~row[i]);
    return balance > 0;
}

HUGRUN_VECTORISED void mark_differing(const Mask& mask, const Word* row, Word usual, Word* out) {
    mask.for_each_word([=](std::size_t i, Word /*lanes*/) { out[i] |= row[i] ^ usual; });
}

/// One step for the active lanes. The *usual* lanes have the common vector and the majority's signs, and
/// share one transition. Each of the others has its own.
class Advance {
  public:
    Advance(Factor& factor, const StepInputs& inputs, const lanes::Lanes& lanes)
        : factor_(factor), inputs_(inputs), lanes_(lanes) {}

    StepOutputs run(const Step& step, VectorPool& pool) {
        find_unusual_lanes();
        const std::span<const Transition> transitions = pool.run(step, list_inputs());
        own_ = transitions.first(others_.size());
        if (!usual_.empty()) shared_ = transitions.back();
        if (step.measured) draw_outcomes();
        write_results();
        return std::move(outputs_);
    }

  private:
    void find_unusual_lanes() {
        const Mask& active = lanes_.active;
        const lanes::Block is_unusual = lanes_.new_bits();
        std::fill(is_unusual.data() + active.begin, is_unusual.data() + active.end, 0);
        for (const Factor* factor : {static_cast<const Factor*>(&factor_), inputs_.partner}) {
            if (factor != nullptr && factor->strays)
                mark_differing(active, factor->strays.data(), 0, is_unusual.data());
        }
        for (std::size_t i = 0; i < inputs_.signs.size(); ++i) {
            const Word* const row = inputs_.signs[i];
            if (row == nullptr) continue;
            const bool usual = usual_bit(row, active);
            usual_signs_ |= static_cast<Word>(usual) << i;
            mark_differing(active, row, lanes::spread(usual), is_unusual.data());
        }
        if (inputs_.partner != nullptr) usual_signs_ = inputs_.partner->common;
        unusual_ = lanes_.where(active, {is_unusual.data()});
        usual_ = unusual_.empty() ? active : lanes_.without(active, unusual_);
    }

    /// Returns an input for each unusual lane, and then one for all the usual ones.
    std::vector<VectorPool::Input> list_inputs() {
        std::vector<VectorPool::Input> listed;
        const std::size_t count = unusual_.empty() ? 0 : unusual_.count();
        listed.reserve(count + 1);
        others_.reserve(count);
        std::array<Word, 64> differences = {};
        for (std::uint32_t word = unusual_.begin; word < unusual_.end; ++word) {
            const Word here = unusual_.data()[word];
            if (here == 0) continue;
            for (std::size_t i = 0; i < inputs_.signs.size(); ++i) {
                if (inputs_.signs[i] == nullptr) continue;
                const Word usual = lanes::spread((usual_signs_ >> i & 1) != 0);
                for (Word left = (inputs_.signs[i][word] ^ usual) & here; left != 0; left &= left - 1)
                    differences[std::countr_zero(left)] |= Word{1} << i;
            }
            for (Word left = here; left != 0; left &= left - 1) {
                const Lane lane = 64 * word + std::countr_zero(left);
                others_.push_back(lane);
                listed.push_back(
                    {factor_.at(lane), inputs_.partner != nullptr
                                           ? inputs_.partner->at(lane)
                                           : usual_signs_ ^ std::exchange(differences[lane % 64], 0)});
            }
        }
        if (!usual_.empty()) listed.push_back({factor_.common, usual_signs_});
        return listed;
    }

    void draw_outcomes() {
        const Mask& active = lanes_.active;
        const lanes::Block ones = lanes_.new_bits();
        std::fill(ones.data() + active.begin, ones.data() + active.end, 0);
        if (inputs_.draw == nullptr) {
            if (shared_.probability > 0.5) lanes::kernels::set(usual_, true, ones.data());
            for (std::size_t i = 0; i < others_.size(); ++i)
                ones.data()[others_[i] / 64] |= static_cast<Word>(own_[i].probability > 0.5)
                                                << others_[i] % 64;
            outputs_.ones = lanes_.where(active, {ones.data()});
            return;
        }
        // The draw is of the physical outcome, as on every simulator.
        OutcomeDraw& draw = *inputs_.draw;
        const lanes::BitRow is_flipped = inputs_.is_flipped;
        const auto draw_for = [&](const Mask& part, double probability) {
            if (!part.empty()) lanes::kernels::flip(draw.ones(probability, part), ones.data());
        };
        if (shared_.probability == 0.5) {
            draw_for(usual_, 0.5);
        } else if (!usual_.empty()) {
            draw_for(lanes_.where(usual_, ~is_flipped), shared_.probability);
            draw_for(lanes_.where(usual_, is_flipped), 1 - shared_.probability);
        }
        std::vector<double> probabilities(others_.size());
        for (std::size_t i = 0; i < others_.size(); ++i) {
            const auto flipped = static_cast<double>(is_flipped[others_[i] / 64] >> others_[i] % 64 & 1);
            probabilities[i] = draw.decided(std::abs(flipped - own_[i].probability));
        }
        draw.draws().below(draw.position(), others_, probabilities, ones.data());
        active.for_each_word(
            [&, out = ones.data()](std::size_t i, Word /*lanes*/) { out[i] ^= is_flipped[i]; });
        outputs_.ones = lanes_.where(active, {ones.data()});
    }

    void write_results() {
        Mask parts[] = {usual_, {}};
        if (!outputs_.ones.empty() && !usual_.empty()) {
            parts[0] = lanes_.without(usual_, parts[1] = ones_among(usual_));
        }
        const auto outcome_of = [&](std::size_t i) { return outputs_.ones.contains(others_[i]) ? 1 : 0; };

        // The new common vector is that of the larger part of the usual lanes, unless the others outnumber
        // it.
        const std::uint32_t counts[] = {parts[0].empty() ? 0 : parts[0].count(),
                                        parts[1].empty() ? 0 : parts[1].count()};
        const int larger = counts[1] > counts[0] ? 1 : 0;
        VectorId common = shared_.next[larger];
        if (std::size_t lead = counts[larger]; lead < others_.size()) {
            for (std::size_t i = 0; i < others_.size(); ++i) {
                const VectorId id = own_[i].next[outcome_of(i)];
                if (lead == 0) common = id;
                id == common ? ++lead : --lead;
            }
        }
        factor_.common = common;
        if (factor_.strays) lanes::kernels::set(lanes_.active, false, factor_.strays.data());

        for (const int outcome : {0, 1}) {
            if (parts[outcome].empty()) continue;
            if (shared_.next[outcome] != common)
                factor_.assign(parts[outcome], shared_.next[outcome], lanes_);
            for (unsigned left = shared_.pauli[outcome]; left != 0; left &= left - 1)
                lanes::kernels::flip(parts[outcome], pauli_row(std::countr_zero(left)));
        }
        for (std::size_t i = 0; i < others_.size(); ++i) {
            const Lane lane = others_[i];
            const int outcome = outcome_of(i);
            factor_.assign(lane, own_[i].next[outcome], lanes_);
            for (unsigned left = own_[i].pauli[outcome]; left != 0; left &= left - 1)
                pauli_row(std::countr_zero(left))[lane / 64] |= Word{1} << lane % 64;
        }
        for (Mask& mask : outputs_.paulis) mask.trim();
    }

    Mask ones_among(const Mask& mask) const {
        const Mask& ones = outputs_.ones;
        Mask both{lanes_.new_bits(), mask.begin, mask.end};
        for (std::uint32_t i = mask.begin; i < mask.end; ++i)
            both.block.data()[i] = mask.data()[i] & ones.word(i);
        both.trim();
        return both;
    }

    /// Returns the words of one of the outputs' masks, which start as zeros.
    Word* pauli_row(int bit) {
        Mask& mask = outputs_.paulis[bit];
        if (!mask.block) {
            mask = {lanes_.new_bits(), lanes_.active.begin, lanes_.active.end};
            std::fill(mask.block.data() + mask.begin, mask.block.data() + mask.end, 0);
        }
        return mask.block.data();
    }

    Factor& factor_;
    const StepInputs& inputs_;
    const lanes::Lanes& lanes_;

    Word usual_signs_ = 0;
    Mask usual_;
    Mask unusual_;
    /// The unusual lanes, in order, and their transitions.
    std::vector<Lane> others_;
    std::span<const Transition> own_;
    Transition shared_;
    StepOutputs outputs_;
};

}  // namespace

StepOutputs advance(Factor& factor, const Step& step, const StepInputs& inputs, VectorPool& pool,
                    const lanes::Lanes& lanes) {
    return Advance(factor, inputs, lanes).run(step, pool);
}

}  // namespace hugrun::quantum::near_clifford
