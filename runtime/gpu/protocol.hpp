#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "runtime/vm/scalar.hpp"

namespace hugrun::gpu {

/// The host's side of the calls that `hugrun::serve` in prelude.cuh answers.
///
/// A call is a kernel's parameter: the state's address, the mailbox's address, a sequence number with a flag
/// for a context's first call, and the arguments. The answer is two words in the mailbox, each of which holds
/// the sequence number and half of the result.
class CallPacket {
  public:
    using Word = vm::Word;
    static constexpr std::size_t kMailboxWords = 2;

    /// The mailbox is known by two addresses: the host's and the kernel's.
    CallPacket(Word state, Word* mailbox, Word kernel_mailbox)
        : words_{state, kernel_mailbox, 0, 0}, mailbox_(mailbox) {
        mailbox[0] = mailbox[1] = 0;
    }

    bool is_first() const { return is_first_; }
    void forget_state() { is_first_ = true; }

    /// Returns the parameter for the next call.
    void* next(std::span<const Word> arguments) {
        if (words_.size() < kHeaderWords + arguments.size()) words_.resize(kHeaderWords + arguments.size());
        words_[2] = Word{is_first_} << 32 | ++sequence_;
        std::copy(arguments.begin(), arguments.end(), words_.begin() + kHeaderWords);
        is_first_ = false;
        return words_.data();
    }

    /// Whether the answer has come. If so and the function has a result, it is in `results`.
    bool receive(std::span<Word> results) const {
        const Word low = std::atomic_ref(mailbox_[0]).load(std::memory_order_acquire);
        const Word high = std::atomic_ref(mailbox_[1]).load(std::memory_order_acquire);
        if (low >> 32 != sequence_ || high >> 32 != sequence_) return false;
        if (!results.empty()) results[0] = high << 32 | (low & 0xffffffff);
        return true;
    }

  private:
    static constexpr std::size_t kHeaderWords = 3;

    std::vector<Word> words_;
    Word* mailbox_;
    std::uint32_t sequence_ = 0;
    bool is_first_ = true;
};

}  // namespace hugrun::gpu
