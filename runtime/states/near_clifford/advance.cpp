#include "runtime/states/near_clifford/advance.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/lanes/kernels.hpp"
#include "runtime/lanes/transpose.hpp"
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

/// Returns one bit of each of 64 bytes.
Word gather_bit(const std::uint8_t* bytes, unsigned bit) {
    Word gathered = 0;
#pragma GCC unroll 8
    for (std::size_t part = 0; part < 8; ++part) {
        Word eight = 0;
        std::memcpy(&eight, bytes + 8 * part, sizeof eight);
        gathered |= (eight >> bit & 0x0101010101010101) * 0x0102040810204080 >> 56 << 8 * part;
    }
    return gathered;
}

/// One step for the active lanes. The *usual* lanes have the common vector and the majority's signs, and
/// share one transition. Each of the others has its own, and they are taken in batches that fit in the cache.
class Advance {
  public:
    Advance(Factor& factor, const Step& step, const StepInputs& inputs, VectorPool& pool,
            const lanes::Lanes& lanes)
        : factor_(factor), step_(step), inputs_(inputs), pool_(pool), lanes_(lanes) {}

    StepOutputs run() {
        find_unusual_lanes();
        pool_.begin(step_);
        ones_ = new_zeros();
        if (!usual_.empty()) draw_usual_lanes();
        for (std::uint32_t word = unusual_.begin; word < unusual_.end; word += kBlockWords) {
            list_lanes(word, std::min(word + kBlockWords, unusual_.end));
            if (count_ >= kBlockLanes || word + kBlockWords >= unusual_.end) run_batch();
        }
        factor_.common = common_;
        for (const int outcome : {0, 1}) {
            factor_.assign(parts_[outcome], shared_.next[outcome], lanes_);
            for (unsigned left = parts_[outcome].empty() ? 0 : shared_.pauli[outcome]; left != 0;
                 left &= left - 1)
                lanes::kernels::flip(parts_[outcome], pauli_row(std::countr_zero(left)));
        }
        for (Mask& mask : outputs_.paulis) {
            if (mask.block) mask.trim();
        }
        if (step_.measured) outputs_.ones = lanes_.where(lanes_.active, value_row());
        return std::move(outputs_);
    }

  private:
    static constexpr std::uint32_t kBlockWords = 8;
    static constexpr std::size_t kBlockLanes = std::size_t{64} * kBlockWords;

    /// Returns a row that is zero in the words of the active lanes.
    lanes::Block new_zeros() const {
        lanes::Block row = lanes_.new_bits();
        std::fill(row.data() + lanes_.active.begin, row.data() + lanes_.active.end, 0);
        return row;
    }
    lanes::BitRow value_row() const { return {ones_.data()}; }

    void find_unusual_lanes() {
        const Mask& active = lanes_.active;
        const lanes::Block is_unusual = new_zeros();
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

    void draw_usual_lanes() {
        const VectorPool::Input input{factor_.common, usual_signs_};
        shared_ = pool_.look_up({&input, 1})[0];
        pool_.pin(shared_.next[0]);
        pool_.pin(shared_.next[1]);
        const double chance = shared_.probability;
        if (inputs_.draw == nullptr) {
            if (chance > 0.5) lanes::kernels::flip(usual_, ones_.data());
        } else {
            // The draw is of the physical outcome, as on every simulator.
            const Mask flipped = lanes_.where(usual_, inputs_.is_flipped);
            const auto draw_for = [&](const Mask& part, double probability) {
                if (!part.empty()) lanes::kernels::flip(inputs_.draw->ones(probability, part), ones_.data());
            };
            draw_for(chance == 0.5 || flipped.empty() ? usual_ : lanes_.without(usual_, flipped), chance);
            if (chance != 0.5) draw_for(flipped, 1 - chance);
            lanes::kernels::flip(flipped, ones_.data());
        }
        parts_[1] = lanes_.where(usual_, value_row());
        parts_[0] = parts_[1].empty() ? usual_ : lanes_.without(usual_, parts_[1]);
        common_ = shared_.next[chance > 0.5 ? 1 : 0];
    }

    /// Adds the unusual lanes of a block of words to the batch.
    void list_lanes(std::uint32_t begin, std::uint32_t end) {
        const std::size_t first = count_;
        for (std::uint32_t word = begin; word < end; ++word) {
            const Word strays = factor_.strays ? factor_.strays.data()[word] : 0;
            for (Word left = unusual_.data()[word]; left != 0; left &= left - 1) {
                const Lane lane = 64 * word + std::countr_zero(left);
                const VectorId* const ids[] = {&factor_.common, strays != 0 ? factor_.ids() + lane : nullptr};
                batch_inputs_[count_] = {*ids[strays >> lane % 64 & 1], 0};
                batch_[count_++] = lane;
            }
        }
        const std::span<const Word* const> signs = inputs_.signs;
        if (inputs_.partner != nullptr) {
            for (std::size_t i = first; i < count_; ++i)
                batch_inputs_[i].signs = inputs_.partner->at(batch_[i]);
        } else if ((count_ - first) * signs.size() < 2 * kBlockLanes) {
            for (std::size_t bit = 0; bit < signs.size(); ++bit) {
                for (std::size_t i = first; i < count_ && signs[bit] != nullptr; ++i)
                    batch_inputs_[i].signs |= (signs[bit][batch_[i] / 64] >> batch_[i] % 64 & 1) << bit;
            }
        } else {
            std::array<lanes::BitRow, Step::kMostRotations> rows = {};
            for (std::size_t bit = 0; bit < signs.size(); ++bit)
                rows[bit] = signs[bit] != nullptr ? lanes::BitRow{signs[bit] + begin}
                                                  : lanes::BitRow{unusual_.data() + begin, 0};
            std::array<Word, kBlockLanes> records = {};
            lanes::transpose(std::span(rows).first(signs.size()), 64 * (end - begin),
                             reinterpret_cast<std::byte*>(records.data()), sizeof(Word));
            for (std::size_t i = first; i < count_; ++i)
                batch_inputs_[i].signs = records[batch_[i] - 64 * begin];
        }
    }

    void run_batch() {
        const std::span<const Lane> batch = std::span(batch_).first(std::exchange(count_, 0));
        if (batch.empty()) return;
        const std::span<const Transition> transitions =
            pool_.look_up(std::span(batch_inputs_).first(batch.size()));
        if (step_.measured) draw_batch(batch, transitions);
        if (std::exchange(is_first_batch_, false)) choose_common(batch, transitions);
        if (!factor_.strays) factor_.make_blocks(lanes_);

        for (std::size_t i = 0; i < batch.size();) {
            const std::size_t word = batch[i] / 64;
            Word strays = 0;
            unsigned any_pauli = 0;
            std::array<std::array<std::uint8_t, 64>, 2> paulis = {};
            for (Word left = unusual_.data()[word], ones = ones_.data()[word]; left != 0;
                 left &= left - 1, ++i) {
                const unsigned bit = std::countr_zero(left);
                const VectorId id = transitions[i].next[ones >> bit & 1];
                const unsigned pauli = transitions[i].pauli[ones >> bit & 1];
                // Only a stray's id is stored, which spares the others a cache miss.
                VectorId unused = 0;
                VectorId* const places[] = {&unused, factor_.ids() + 64 * word + bit};
                *places[id != common_ ? 1 : 0] = id;
                strays |= static_cast<Word>(id != common_) << bit;
                any_pauli |= pauli;
                paulis[0][bit] = static_cast<std::uint8_t>(pauli);
                paulis[1][bit] = static_cast<std::uint8_t>(pauli >> 8);
            }
            factor_.strays.data()[word] = (factor_.strays.data()[word] & ~unusual_.data()[word]) | strays;
            for (; any_pauli != 0; any_pauli &= any_pauli - 1) {
                const int bit = std::countr_zero(any_pauli);
                pauli_row(bit)[word] |= gather_bit(paulis[bit / 8].data(), bit % 8);
            }
        }
    }

    void draw_batch(std::span<const Lane> batch, std::span<const Transition> transitions) {
        Word* const ones = ones_.data();
        if (inputs_.draw == nullptr) {
            for (std::size_t i = 0; i < batch.size(); ++i)
                ones[batch[i] / 64] |= static_cast<Word>(transitions[i].probability > 0.5) << batch[i] % 64;
            return;
        }
        const lanes::BitRow is_flipped = inputs_.is_flipped;
        std::array<double, 2 * kBlockLanes> probabilities;
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const auto flipped = static_cast<int>(is_flipped[batch[i] / 64] >> batch[i] % 64 & 1);
            probabilities[i] = inputs_.draw->decided(std::abs(flipped - transitions[i].probability));
        }
        inputs_.draw->draws().below(inputs_.draw->position(), batch,
                                    std::span(probabilities).first(batch.size()), ones);
        for (std::size_t word = batch.front() / 64; word <= batch.back() / 64; ++word)
            ones[word] ^= is_flipped[word] & unusual_.data()[word];
    }

    /// The usual lanes' likelier result becomes the common vector, unless the first batch outvotes them.
    void choose_common(std::span<const Lane> batch, std::span<const Transition> transitions) {
        std::size_t lead = usual_.empty() ? 0 : batch.size() * usual_.count() / unusual_.count();
        if (lead >= batch.size()) return;
        lead += usual_.empty() ? 0 : 1;
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const VectorId id = transitions[i].next[ones_.data()[batch[i] / 64] >> batch[i] % 64 & 1];
            common_ = lead == 0 ? id : common_;
            lead = id == common_ ? lead + 1 : lead - 1;
        }
        pool_.pin(common_);
    }

    /// Returns the words of one of the outputs' masks, which start as zeros.
    Word* pauli_row(int bit) {
        Mask& mask = outputs_.paulis[bit];
        if (!mask.block) mask = {new_zeros(), lanes_.active.begin, lanes_.active.end};
        return mask.block.data();
    }

    Factor& factor_;
    const Step& step_;
    const StepInputs& inputs_;
    VectorPool& pool_;
    const lanes::Lanes& lanes_;

    Word usual_signs_ = 0;
    Mask usual_;
    Mask unusual_;
    Transition shared_;
    /// The usual lanes, by the measured qubit's value.
    std::array<Mask, 2> parts_;
    /// A bit for each lane: the measured qubit's value.
    lanes::Block ones_;
    /// This replaces the factor's common vector once all lanes have been read.
    VectorId common_ = kEmptyVector;

    std::array<Lane, 2 * kBlockLanes> batch_;
    std::array<VectorPool::Input, 2 * kBlockLanes> batch_inputs_;
    std::size_t count_ = 0;
    bool is_first_batch_ = true;
    StepOutputs outputs_;
};

}  // namespace

StepOutputs advance(Factor& factor, const Step& step, const StepInputs& inputs, VectorPool& pool,
                    const lanes::Lanes& lanes) {
    return Advance(factor, step, inputs, pool, lanes).run();
}

}  // namespace hugrun::quantum::near_clifford
