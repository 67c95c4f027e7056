#pragma once

#include <array>
#include <functional>
#include <span>

#include "runtime/analysis/bits.hpp"
#include "runtime/bytecode/opcode.hpp"

namespace hugrun::analysis {

/// Arithmetic on words whose bits may be functions of measurements. Such a word is a *token*, a number from a
/// range that is set aside, so it can be kept and moved wherever a plain word can.
class Words {
  public:
    /// The bits of a word, the lowest first.
    using Digits = std::array<Bit, 64>;

    explicit Words(Bits& bits) : bits_(bits) {}

    static bool is_token(Word word) { return word >> kIndexBits == kMark; }
    /// Returns a word that the program computed from no token. Throws `Error` if it looks like one.
    static Word plain(Word word);

    Digits digits(Word word) const;
    Word from_digits(const Digits& digits);
    Word from_bit(Bit bit) { return from_digits({bit}); }
    /// Returns the word in which every bit is this one.
    Word all(Bit bit);

    Bit is_nonzero(Word word);
    Word choose(Bit condition, Word yes, Word no);
    /// Returns a word that is the same wherever `guard` holds, with the bits that are constant there made so.
    Word within(Bit guard, Word word);

    /// Computes a scalar opcode, which must not be a variant.
    Word compute(bytecode::Opcode opcode, Word a, Word b);
    /// Calls `compute` with each value that the word has where `guard` holds. The result is lost if there are
    /// many.
    Word by_cases(Bit guard, Word word, const std::function<Word(Word)>& compute);
    /// Computes any function, case by case.
    Word apply(bytecode::ScalarFunction function, Word a, Word b);

  private:
    static constexpr unsigned kIndexBits = 28;
    /// As a double it is a signalling NaN, which no arithmetic gives.
    static constexpr Word kMark = 0x7ff5'a3c9'6;

    Digits sum(const Digits& a, const Digits& b, Bit carry);
    Digits product(Digits a, Digits b);
    Bit is_less(Digits a, Digits b, bool is_signed);
    std::optional<Word> shift(bytecode::Opcode opcode, Word a, Word b);

    Bits& bits_;
    /// A token's digits, without its leading zeros, end where the next one's start.
    std::vector<Bit> digits_;
    std::vector<std::size_t> starts_ = {0};
};

}  // namespace hugrun::analysis
