#pragma once

#include "runtime/decoders/decoder.hpp"

namespace hugrun::decoders {

/// Checks that a program feeds a sliding window as CUDA-Q QEC needs it to.
///
/// CUDA-Q QEC decodes one more round at each enqueue, however many bits that holds. Fed at any other pace, it
/// reads bits of earlier shots or answers in a later one, so its corrections are no function of the shot.
class EnqueueCheck {
  public:
    /// This allows every enqueue.
    EnqueueCheck() = default;
    /// `bits_of` is D. If CUDA-Q QEC could not run these windows at all, every enqueue is allowed.
    /// `allows_words` also allows the whole buffer to come 64 bits at a time.
    EnqueueCheck(const Problem& problem, const SparseMatrix& bits_of, const Windows& windows,
                 bool allows_words);

    /// Throws `Error` unless the enqueue of this index, counted from the empty buffer, may bring the buffer
    /// to `filled` bits.
    void check(std::size_t decoder, std::size_t index, std::size_t filled) const {
        if (!bits_needed_.empty()) check_round(decoder, index, filled);
    }

  private:
    void check_round(std::size_t decoder, std::size_t index, std::size_t filled) const;

    /// How many bits there must be after each enqueue. The last is the buffer's length.
    std::vector<std::size_t> bits_needed_;
    bool allows_words_ = false;
};

}  // namespace hugrun::decoders
