#include "runtime/analysis/words.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun::analysis {
namespace {

using bytecode::Opcode;

constexpr std::size_t kMostCases = 64;

Words::Digits shifted_up(const Words::Digits& digits, std::size_t count) {
    Words::Digits result = {};
    std::copy(digits.begin(), digits.end() - count, result.begin() + count);
    return result;
}

}  // namespace

Word Words::plain(Word word) {
    if (is_token(word))
        fail(Code::LimitExceeded, "the program has the value {:#x}, which tracing reserves for itself", word);
    return word;
}

Words::Digits Words::digits(Word word) const {
    Digits result = {};
    if (const Word index = word - (kMark << kIndexBits); index < starts_.size() - 1) {
        std::copy(digits_.data() + starts_[index], digits_.data() + starts_[index + 1], result.begin());
        return result;
    }
    for (plain(word); word != 0; word &= word - 1) result[std::countr_zero(word)] = kTrue;
    return result;
}

Word Words::from_digits(const Digits& digits) {
    std::size_t size = digits.size();
    while (size > 0 && digits[size - 1] == kFalse) --size;
    if (std::all_of(digits.begin(), digits.begin() + size, is_constant)) {
        Word word = 0;
        for (std::size_t i = 0; i < size; ++i) word |= Word{digits[i]} << i;
        return plain(word);
    }
    if (digits_.size() >> kIndexBits != 0)
        fail(Code::LimitExceeded, "the program computes more from its measurements than can be followed");
    digits_.insert(digits_.end(), digits.begin(), digits.begin() + size);
    starts_.push_back(digits_.size());
    return kMark << kIndexBits | (starts_.size() - 2);
}

Word Words::all(Bit bit) {
    Digits digits;
    digits.fill(bit);
    return from_digits(digits);
}

Bit Words::is_nonzero(Word word) {
    Bit any = kFalse;
    for (const Bit bit : digits(word)) any = bits_.either(bit, any);
    return any;
}

Word Words::choose(Bit condition, Word yes, Word no) {
    if (is_constant(condition) || yes == no) return condition == kTrue ? yes : no;
    Digits result = digits(yes);
    const Digits other = digits(no);
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = bits_.choose(condition, result[i], other[i]);
    return from_digits(result);
}

Word Words::within(Bit guard, Word word) {
    if (guard == kTrue || !is_token(word)) return word;
    const Digits before = digits(word);
    Digits after = before;
    for (Bit& bit : after) {
        if (is_constant(bit)) continue;
        const Bit there = bits_.both(guard, bit, bits_.usual_effort);
        bit = there == kFalse ? kFalse : there == guard ? kTrue : bit;
    }
    return after == before ? word : from_digits(after);
}

Word Words::by_cases(Bit guard, Word word, const std::function<Word(Word)>& compute) {
    if (!is_token(word)) return compute(word);
    std::vector<std::pair<Bit, Word>> cases = {{guard, 0}};
    for (unsigned place = 0; const Bit bit : digits(word)) {
        for (std::size_t i = cases.size(); i-- > 0;) {
            const auto [where, value] = cases[i];
            const Bit one = bits_.both(where, bit, bits_.usual_effort);
            const Bit zero = bits_.both(where, negated(bit), bits_.usual_effort);
            if (is_lost(one) || is_lost(zero)) return all(is_lost(one) ? one : zero);
            if (one == kFalse) continue;
            cases[i] = {one, value | Word{1} << place};
            if (zero != kFalse) cases.emplace_back(zero, value);
        }
        if (cases.size() > kMostCases) return all(lost(Bits::kTooIntricate));
        ++place;
    }
    Word result = compute(cases[0].second);
    for (const auto& [where, value] : std::span(cases).subspan(1))
        result = choose(where, compute(value), result);
    return result;
}

Word Words::apply(bytecode::ScalarFunction function, Word a, Word b) {
    return by_cases(
        kTrue, a, [&](Word x) { return by_cases(kTrue, b, [&](Word y) { return plain(function(x, y)); }); });
}

Words::Digits Words::sum(const Digits& a, const Digits& b, Bit carry) {
    Digits result;
    for (std::size_t i = 0; i < result.size(); ++i) {
        const Bit differ = bits_.differ(a[i], b[i]);
        result[i] = bits_.differ(carry, differ);
        // Where two of the three are one constant, so is the carry, though the third be lost.
        const bool is_carry_kept = is_constant(carry) && (carry == a[i] || carry == b[i]);
        if (!is_carry_kept) carry = bits_.choose(differ, carry, a[i]);
    }
    return result;
}

Words::Digits Words::product(Digits a, Digits b) {
    if (std::count(a.begin(), a.end(), kFalse) > std::count(b.begin(), b.end(), kFalse)) std::swap(a, b);
    Digits result = {};
    for (std::size_t i = 0; i < b.size(); ++i) {
        if (b[i] == kFalse) continue;
        Digits row = shifted_up(a, i);
        for (Bit& bit : row) bit = bits_.both(b[i], bit);
        result = sum(result, row, kFalse);
    }
    return result;
}

Bit Words::is_less(Digits a, Digits b, bool is_signed) {
    if (is_signed) std::swap(a.back(), b.back());
    Bit less = kFalse;
    for (std::size_t i = 0; i < a.size(); ++i)
        less = bits_.choose(b[i], bits_.either(negated(a[i]), less), bits_.both(negated(a[i]), less));
    return less;
}

/// Shifts, and divisions by a power of two.
std::optional<Word> Words::shift(Opcode opcode, Word a, Word b) {
    const bool divides = opcode >= Opcode::DivU;
    if (divides && (is_token(b) || !std::has_single_bit(b))) return std::nullopt;
    if (opcode == Opcode::ModU || opcode == Opcode::ModS) return compute(Opcode::And, a, b - 1);
    const Digits before = digits(a);
    return by_cases(kTrue, divides ? std::countr_zero(b) : b, [&](Word count) {
        count = std::min<Word>(count, before.size());
        if (opcode == Opcode::Shl) return from_digits(shifted_up(before, count));
        Digits after;
        after.fill(opcode == Opcode::ShrS || opcode == Opcode::DivS ? before.back() : kFalse);
        std::copy(before.begin() + count, before.end(), after.begin());
        return from_digits(after);
    });
}

Word Words::compute(Opcode opcode, Word a, Word b) {
    const bytecode::OpcodeInfo& row = info(opcode);
    if (!is_token(a) && !is_token(b)) return plain(row.evaluate(a, b));
    const auto bitwise = [&](const auto& combine) {
        Digits result = digits(a);
        const Digits other = digits(b);
        std::transform(result.begin(), result.end(), other.begin(), result.begin(), combine);
        return from_digits(result);
    };
    switch (opcode) {
        case Opcode::And: return bitwise([&](Bit x, Bit y) { return bits_.both(x, y); });
        case Opcode::Or: return bitwise([&](Bit x, Bit y) { return bits_.either(x, y); });
        case Opcode::Xor: return bitwise([&](Bit x, Bit y) { return bits_.differ(x, y); });
        case Opcode::Add: return from_digits(sum(digits(a), digits(b), kFalse));
        case Opcode::Sub:
            return from_digits(sum(digits(a), digits(compute(Opcode::Xor, b, ~Word{0})), kTrue));
        case Opcode::Mul: return from_digits(product(digits(a), digits(b)));
        case Opcode::Ne: return from_bit(is_nonzero(compute(Opcode::Xor, a, b)));
        case Opcode::LtU:
        case Opcode::LtS: return from_bit(is_less(digits(a), digits(b), opcode == Opcode::LtS));
        case Opcode::GtU:
        case Opcode::GtS: return compute(row.exchanged, b, a);
        case Opcode::Eq:
        case Opcode::LeU:
        case Opcode::LeS:
        case Opcode::GeU:
        case Opcode::GeS: return compute(Opcode::Xor, compute(row.negated, a, b), 1);
        default: break;
    }
    if (opcode >= Opcode::Shl && opcode <= Opcode::ModS) {
        if (const std::optional<Word> shifted = shift(opcode, a, b)) return *shifted;
    }
    const Word result = apply(row.evaluate, a, b);
    return is_comparison(opcode) ? compute(Opcode::And, result, 1) : result;
}

}  // namespace hugrun::analysis
