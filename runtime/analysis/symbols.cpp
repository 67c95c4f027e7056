#include "runtime/analysis/symbols.hpp"

#include "extension/fail.hpp"
#include "runtime/vm/side.hpp"

namespace hugrun::analysis {

Symbols::Symbols(const bytecode::Executable& executable, const vm::Side& running)
    : places(executable),
      executable_(executable),
      running_(running),
      reasons_{"it comes from arithmetic on measurements that is too intricate to follow"} {}

Places::Id Symbols::here() { return places.of(running_.call_stack()); }

Bit Symbols::new_variable(Origin origin) {
    origins_.resize(bits.variable_count());
    origins_.push_back(origin);
    return bits.new_variable();
}

Symbols::Origin Symbols::origin_of(Bits::Variable variable) const {
    return variable < origins_.size() ? origins_[variable] : Origin();
}

Bit Symbols::new_measurement(bool is_herald) {
    return outcomes_.emplace_back(
        new_variable({true, static_cast<std::uint32_t>(outcomes_.size()), is_herald}));
}

Bit Symbols::unknown(std::string_view what) {
    const Places::Id place = here();
    const auto [entry, is_new] =
        reason_numbers_.try_emplace(place, static_cast<std::uint32_t>(reasons_.size()));
    if (is_new) {
        const std::vector<StackFrame> frames = places.frames(place);
        reasons_.push_back(
            fmt::format("it depends on {}{}", what, frames.empty() ? "" : " " + to_string(frames[0])));
    }
    return lost(entry->second);
}

Bit Symbols::stand_in_for(Bit bit) {
    if (bits.keeps_derivations && !is_lost(bit)) return bits.define({bit, kTrue, kFalse});
    reasons_used.push_back(is_lost(bit) ? reason_of(bit) : Bits::kTooIntricate);
    approximated = bits.either_exactly(approximated, cursor.guard);
    return new_variable({false, reasons_used.back()});
}

std::optional<std::uint32_t> Symbols::measurement(Bits::Variable variable) const {
    const auto [is_measured, number, is_herald] = origin_of(variable);
    return is_measured ? std::optional(number) : std::nullopt;
}

std::optional<Parity> Symbols::parity(Bit bit) const {
    if (is_lost(bit)) return std::nullopt;
    std::optional<std::vector<Bits::Variable>> terms = bits.terms(bit);
    if (!terms)
        terms = bits.terms_where_zero(bit, [&](Bits::Variable each) { return origin_of(each).is_herald; });
    if (!terms || (terms->empty() && !is_constant(bit))) return std::nullopt;
    Parity parity{.is_inverted = bits.evaluate(bit, [](Bits::Variable) { return false; })};
    for (const Bits::Variable variable : *terms) {
        const std::optional<std::uint32_t> number = measurement(variable);
        if (!number) return std::nullopt;
        parity.measurements.push_back(*number);
    }
    std::reverse(parity.measurements.begin(), parity.measurements.end());
    return parity;
}

Bit Symbols::bit_of(const Parity& parity) {
    Bit sum = parity.is_inverted ? kTrue : kFalse;
    for (const std::uint32_t number : parity.measurements) sum = bits.differ_exactly(outcomes_[number], sum);
    return sum;
}

std::string Symbols::obstacle(Bit bit) const {
    constexpr std::size_t kMostListed = 8;
    if (is_lost(bit)) return reasons_[reason_of(bit)];
    std::string list;
    for (std::size_t count = 0; const Bits::Variable variable : bits.support(bit)) {
        const auto [is_measured, number, is_herald] = origin_of(variable);
        if (!is_measured) return reasons_[number];
        if (count <= kMostListed)
            list += (count > 0 ? ", " : "") + (count < kMostListed ? std::to_string(number) : "...");
        ++count;
    }
    return "it is another function of measurements " + list + ", counted from 0";
}

Parity operator^(const Parity& a, const Parity& b) {
    Parity sum{.is_inverted = a.is_inverted != b.is_inverted};
    std::ranges::set_symmetric_difference(a.measurements, b.measurements,
                                          std::back_inserter(sum.measurements));
    return sum;
}

}  // namespace hugrun::analysis
