#include "runtime/analysis/symbolic_decoder.hpp"

#include "extension/fail.hpp"
#include "runtime/analysis/cases.hpp"

namespace hugrun::analysis {

void SymbolicDecoder::enqueue(std::span<const Bit> enqueued, Callers callers) {
    std::map<std::size_t, Bit> after;
    const auto put = [&](std::size_t count, Bit shots) {
        if (shots != kFalse) after[count] = bits_.either_exactly(after[count], shots);
    };
    for (const auto& [count, shots] : filled_) {
        put(count, bits_.both_exactly(shots, negated(callers.sharing_guard())));
        const Bit calling = bits_.both_exactly(shots, callers.guard);
        if (calling == kFalse) continue;
        const Bit writing = callers.are_alone && calling == callers.guard ? kTrue : calling;
        const std::size_t end = count + enqueued.size();
        if (end > buffer_.size()) fail(Code::InvalidOption, "an enqueue overflows a decoder's buffer");
        for (std::size_t i = count; i < end; ++i)
            buffer_[i] = bits_.choose_exactly(writing, enqueued[i - count], buffer_[i]);
        if (end == buffer_.size()) decode(calling, writing);
        put(end % buffer_.size(), writing);
    }
    filled_ = std::move(after);
}

void SymbolicDecoder::decode(Bit guard, Bit sharing_guard) {
    std::vector<Bit> detectors(configured_.bits_of.rows());
    for (std::size_t row = 0; row < detectors.size(); ++row) {
        for (const decoders::Index column : configured_.bits_of[row])
            detectors[row] = bits_.differ_exactly(buffer_[column], detectors[row]);
    }
    const std::optional<Cases> cases = Cases::of(bits_, detectors, guard);
    if (!cases) fail(Code::LimitExceeded, "a decoder's detectors can take too many values to try them all");
    if (!worker_) worker_ = configured_.decoder->start(stop_);
    std::vector<Word> flips;
    while (flips.size() < cases->ones.size()) {
        decoders::BitMatrix syndromes(
            std::min(configured_.decoder->batch_size(), cases->ones.size() - flips.size()), detectors.size());
        for (std::size_t i = 0; i < syndromes.rows(); ++i) {
            for (const std::uint32_t detector : cases->ones[flips.size() + i])
                decoders::flip_bit(syndromes[i], detector);
        }
        const decoders::Verdicts verdicts = worker_(syndromes);
        for (std::size_t i = 0; i < syndromes.rows(); ++i)
            flips.push_back(configured_.observables > 0 ? verdicts.flips[i][0] : 0);
    }
    for (std::size_t i = 0; i < configured_.observables; ++i) {
        const Bit flip = cases->bit_with([&](std::size_t each) { return (flips[each] >> i & 1) != 0; });
        corrections_[i] = bits_.differ_exactly(bits_.both_exactly(sharing_guard, flip), corrections_[i]);
    }
}

Words::Digits SymbolicDecoder::get_corrections(std::size_t size, bool resets, Callers callers) {
    Words::Digits digits = {};
    std::size_t count = 0;
    // With a smaller size, the observables that no fault flips are left out.
    for (std::size_t i = 0; i < configured_.observables; ++i) {
        if (size == configured_.observables || (configured_.flippable >> i & 1) != 0)
            digits[count++] = corrections_[i];
        if (resets) corrections_[i] = bits_.both_exactly(corrections_[i], negated(callers.sharing_guard()));
    }
    if (count != size) fail(Code::InvalidOption, "a decoder is asked for the wrong number of corrections");
    return digits;
}

void SymbolicDecoder::reset(Callers callers) {
    const Bit others = negated(callers.sharing_guard());
    for (Bit& correction : corrections_) correction = bits_.both_exactly(correction, others);
    for (auto& [count, shots] : filled_) shots = bits_.both_exactly(shots, others);
    filled_[0] = bits_.either_exactly(filled_[0], negated(others));
}

}  // namespace hugrun::analysis
