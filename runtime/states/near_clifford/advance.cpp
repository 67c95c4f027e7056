#include "runtime/states/near_clifford/advance.hpp"

#include <algorithm>

#include "runtime/lanes/kernels.hpp"
#include "runtime/lanes/lane_bytes.hpp"
#include "runtime/lanes/vectorised.hpp"
#include "runtime/states/near_clifford/limits.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

using lanes::Lane;
using lanes::LaneBytes;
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
        for (std::uint32_t word = unusual_.begin; word < unusual_.end; word += LaneBytes::kWords)
            run_block(
                {unusual_.block, word, std::min<std::uint32_t>(word + LaneBytes::kWords, unusual_.end)});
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
    static constexpr std::size_t kBatchLanes = 512;

    /// Returns a row that is zero in the words of the active lanes.
    lanes::Block new_zeros() const {
        lanes::Block row = lanes_.new_bits();
        std::fill(row.data() + lanes_.active.begin, row.data() + lanes_.active.end, 0);
        return row;
    }
    lanes::BitRow value_row() const { return {ones_.data()}; }

    void note_outcome(double probability) {
        if (step_.qubits > kSmallFactor && probability > 0 && probability < 1)
            factor_.has_had_random_outcome = true;
    }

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
        note_outcome(chance);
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

    /// Runs the unusual lanes of some words. The loops over them have no branches that depend on a lane.
    void run_block(const Mask& block) {
        const std::uint32_t count = block.count();
        if (count == 0) return;
        std::array<Lane, 64 * LaneBytes::kWords + lanes::kernels::kListSlack> listed;
        lanes::kernels::list(block, count, listed.data());
        first_lane_ = 64 * block.begin;
        const std::size_t words = block.end - block.begin;

        const std::span<const Word* const> signs = inputs_.signs;
        for (std::size_t first = 0; first < signs.size(); first += 8) {
            LaneBytes& bytes = signs_[first / 8];
            bytes.clear(words);
            for (std::size_t bit = first; bit < std::min(first + 8, signs.size()); ++bit) {
                if (signs[bit] != nullptr)
                    std::copy_n(signs[bit] + block.begin, words, bytes.row(bit - first));
            }
            bytes.transpose(words);
        }
        for (LaneBytes& bytes : paulis_) bytes.clear(words);
        any_pauli_ = 0;
        if (!factor_.strays) factor_.make_blocks(lanes_);

        for (std::size_t first = 0; first < count; first += kBatchLanes)
            run_batch(std::span(listed).subspan(first, std::min(kBatchLanes, count - first)));

        for (unsigned byte = 0; byte < 2; ++byte) {
            if ((any_pauli_ >> 8 * byte & 255) != 0) paulis_[byte].transpose(words);
        }
        for (unsigned left = any_pauli_; left != 0; left &= left - 1) {
            const int bit = std::countr_zero(left);
            std::copy_n(paulis_[bit / 8].row(bit % 8), words, pauli_row(bit) + block.begin);
        }
    }

    void read_inputs(std::span<const Lane> batch, VectorPool::Input* inputs) {
        const Word* const strays = factor_.strays.data();
        const VectorId* const ids = factor_.ids();
        const VectorId common = factor_.common;
        const Lane first_lane = first_lane_;
        const bool has_signs = !inputs_.signs.empty();
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const Lane lane = batch[i];
            const VectorId* const places[] = {&common, ids + lane};
            inputs[i] = {*places[strays[lane / 64] >> lane % 64 & 1],
                         has_signs ? signs_[0][lane - first_lane] : Word{0}};
        }
        for (std::size_t bit = 8; bit < inputs_.signs.size(); bit += 8) {
            for (std::size_t i = 0; i < batch.size(); ++i)
                inputs[i].signs |= Word{signs_[bit / 8][batch[i] - first_lane]} << bit;
        }
        if (inputs_.partner == nullptr) return;
        for (std::size_t i = 0; i < batch.size(); ++i) inputs[i].signs = inputs_.partner->at(batch[i]);
    }

    void run_batch(std::span<const Lane> batch) {
        std::array<VectorPool::Input, kBatchLanes> inputs;
        read_inputs(batch, inputs.data());
        const std::span<const Transition> transitions = pool_.look_up(std::span(inputs).first(batch.size()));
        if (step_.measured) draw_batch(batch, transitions);
        note_outcome(transitions[0].probability);
        if (std::exchange(is_first_batch_, false)) choose_common(batch, transitions);

        const Word* const ones = ones_.data();
        Word* const strays = factor_.strays.data();
        VectorId* const ids = factor_.ids();
        const VectorId common = common_;
        const Lane first_lane = first_lane_;
        unsigned any_pauli = 0;
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const Lane lane = batch[i];
            const Word outcome = ones[lane / 64] >> lane % 64 & 1;
            const VectorId id = transitions[i].next[outcome];
            const unsigned pauli = transitions[i].pauli[outcome];
            ids[lane] = id;
            strays[lane / 64] =
                (strays[lane / 64] & ~(Word{1} << lane % 64)) | static_cast<Word>(id != common) << lane % 64;
            any_pauli |= pauli;
            paulis_[0][lane - first_lane] = static_cast<std::uint8_t>(pauli);
            paulis_[1][lane - first_lane] = static_cast<std::uint8_t>(pauli >> 8);
        }
        any_pauli_ |= any_pauli;
    }

    void draw_batch(std::span<const Lane> batch, std::span<const Transition> transitions) {
        Word* const ones = ones_.data();
        if (inputs_.draw == nullptr) {
            for (std::size_t i = 0; i < batch.size(); ++i)
                ones[batch[i] / 64] |= static_cast<Word>(transitions[i].probability > 0.5) << batch[i] % 64;
            return;
        }
        const lanes::BitRow is_flipped = inputs_.is_flipped;
        std::array<double, kBatchLanes> probabilities;
        for (std::size_t i = 0; i < batch.size(); ++i) {
            const auto flipped = static_cast<int>(is_flipped[batch[i] / 64] >> batch[i] % 64 & 1);
            probabilities[i] = inputs_.draw->decided(std::abs(flipped - transitions[i].probability));
        }
        inputs_.draw->draws().below(inputs_.draw->position(), batch,
                                    std::span(probabilities).first(batch.size()), ones);
        // The batch may share its first and last words with other batches.
        const std::size_t first = batch.front() / 64;
        const std::size_t last = batch.back() / 64;
        const Word before = (Word{1} << batch.front() % 64) - 1;
        const Word after = ~Word{1} << batch.back() % 64;
        for (std::size_t word = first; word <= last; ++word)
            ones[word] ^= is_flipped[word] & unusual_.data()[word];
        ones[first] ^= is_flipped[first] & unusual_.data()[first] & before;
        ones[last] ^= is_flipped[last] & unusual_.data()[last] & after;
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

    /// The first lane of the block that is running. The bytes below are indexed from there.
    Lane first_lane_ = 0;
    std::array<LaneBytes, Step::kMostRotations / 8> signs_;
    /// The two bytes of each lane's `Transition::pauli`, and the bits that are set in any of them.
    std::array<LaneBytes, 2> paulis_;
    unsigned any_pauli_ = 0;
    bool is_first_batch_ = true;
    StepOutputs outputs_;
};

}  // namespace

StepOutputs advance(Factor& factor, const Step& step, const StepInputs& inputs, VectorPool& pool,
                    const lanes::Lanes& lanes) {
    return Advance(factor, step, inputs, pool, lanes).run();
}

}  // namespace hugrun::quantum::near_clifford
