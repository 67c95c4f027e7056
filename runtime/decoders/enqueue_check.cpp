#include "runtime/decoders/enqueue_check.hpp"

#include <algorithm>
#include <utility>

#include "extension/fail.hpp"

namespace hugrun::decoders {
namespace {

/// CUDA-Q QEC wants the last window to end with the last round, and the faults in order of their rounds.
bool is_taken_upstream(const Problem& problem, const Windows& windows) {
    const std::size_t rounds = windows.rounds_in(problem.detectors());
    if (rounds < std::max<std::size_t>(windows.size, 2) || (rounds - windows.size) % windows.step != 0)
        return false;
    std::pair<std::size_t, std::size_t> last_span;
    for (std::size_t fault = 0; fault < problem.faults(); ++fault) {
        const std::span<const Index> detectors = problem.detectors_of[fault];
        if (detectors.empty()) continue;
        const std::pair span(windows.round_of(detectors.front()), windows.round_of(detectors.back()));
        if (span < std::exchange(last_span, span)) return false;
    }
    return true;
}

}  // namespace

EnqueueCheck::EnqueueCheck(const Problem& problem, const SparseMatrix& bits_of, const Windows& windows,
                           bool allows_words)
    : allows_words_(allows_words) {
    if (!is_taken_upstream(problem, windows)) return;
    // Unless the first detector is a single bit, CUDA-Q QEC takes the first enqueue for a reference round.
    const std::size_t lead = bits_of[0].size() == 1 ? 0 : 1;
    std::vector<std::size_t> needed(lead + windows.rounds_in(problem.detectors()));
    for (std::size_t detector = 0; detector < bits_of.rows(); ++detector) {
        std::size_t& bits = needed[lead + windows.round_of(detector)];
        if (!bits_of[detector].empty()) bits = std::max<std::size_t>(bits, bits_of[detector].back() + 1);
    }
    needed.back() = bits_of.columns;
    // No program can keep up with rounds that need more than 64 bits each, or bits of the last enqueue.
    for (std::size_t i = 0; i < needed.size(); ++i) {
        if (needed[i] > 64 * (i + 1) ||
            std::max(needed[i], i + 1) + (needed.size() - 1 - i) > bits_of.columns)
            return;
    }
    bits_needed_ = std::move(needed);
}

void EnqueueCheck::check_round(std::size_t decoder, std::size_t index, std::size_t filled) const {
    const std::size_t length = bits_needed_.back();
    const std::size_t count = bits_needed_.size();
    if (allows_words_ && index == (filled - 1) / 64 && (filled % 64 == 0 || filled == length)) return;
    const bool is_early = filled == length && index + 1 < count;
    if (!is_early && index < count && filled >= bits_needed_[index]) return;
    fail(Code::InvalidOption,
         "decoder {} is a sliding window, which CUDA-Q QEC moves on by one round at each enqueue, so its {} "
         "must come in {}, but {}; enqueue one round at a time",
         decoder, counted(length, "bit"), counted(count, "enqueue"),
         is_early ? fmt::format("they came in {}", index + 1)
                  : fmt::format("enqueue {} ends after bit {}, and its round reads bit {}", index + 1,
                                filled - 1, bits_needed_[std::min(index, count - 1)] - 1));
}

}  // namespace hugrun::decoders
