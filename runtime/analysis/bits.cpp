#include "runtime/analysis/bits.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/base/word.hpp"

namespace hugrun::analysis {
namespace {

constexpr std::size_t kMostNodes = std::size_t{1} << 26;
constexpr std::size_t kLargestCache = std::size_t{1} << 22;
constexpr int kDeepest = 10'000;
constexpr int kEffortBeforeDefining = 200;

std::size_t hash(std::uint64_t a, std::uint64_t b, std::uint64_t c) { return mix(a << 32 | b, c); }

[[noreturn]] void fail_too_large() {
    fail(Code::LimitExceeded, "what the program computes from its measurements is too much to follow");
}

}  // namespace

Bits::Bits() : nodes_(1), table_(1024), cache_(std::size_t{1} << 16), is_parity_{true} {}

Bit Bits::new_variable() { return make(++variables_, kFalse, kTrue); }

Bit Bits::define(const Derivation& derivation) {
    defined_levels_.insert(variables_ + 1);
    const Bit bit = new_variable();
    derivations_.emplace(bit / 2, derivation);
    return bit;
}

std::uint32_t& Bits::entry_for(const Node& node) {
    for (std::size_t i = hash(node.low, node.high, node.level);; ++i) {
        std::uint32_t& entry = table_[i & (table_.size() - 1)];
        const Node& there = nodes_[entry];
        if (entry == 0 || (there.level == node.level && there.low == node.low && there.high == node.high))
            return entry;
    }
}

Bit Bits::make(std::uint32_t level, Bit low, Bit high) {
    if (low == high) return low;
    if (2 * nodes_.size() > table_.size()) {
        if (nodes_.size() > kMostNodes) fail_too_large();
        table_.assign(2 * table_.size(), 0);
        for (std::uint32_t i = 1; i < nodes_.size(); ++i) entry_for(nodes_[i]) = i;
    }
    const Bit flag = low & 1;
    const Node node{level, low ^ flag, high ^ flag};
    std::uint32_t& entry = entry_for(node);
    if (entry == 0) {
        entry = static_cast<std::uint32_t>(nodes_.size());
        nodes_.push_back(node);
        is_parity_.push_back(high == negated(low) && is_parity_[low / 2] && !defined_levels_.contains(level));
    }
    return 2 * entry + flag;
}

Bit Bits::choose(Bit condition, Bit yes, Bit no, std::int64_t effort) {
    if (is_constant(condition)) return condition == kTrue ? yes : no;
    if (yes == no) return yes;
    for (const Bit bit : {condition, yes, no}) {
        if (is_lost(bit)) return bit;
    }
    if (cache_.size() < std::min(nodes_.size(), kLargestCache)) cache_.assign(4 * cache_.size(), {});
    last_step_ = steps_taken_ + effort;
    const Bit result = descend(condition, yes, no, 0);
    if (keeps_derivations && !is_lost(result) && !is_parity_[result / 2])
        derivations_.try_emplace(result / 2, Derivation{condition, yes ^ (result & 1), no ^ (result & 1)});
    return result;
}

Bit Bits::choose(Bit condition, Bit yes, Bit no) {
    if (!keeps_derivations || is_lost(condition) || is_lost(yes) || is_lost(no))
        return choose(condition, yes, no, usual_effort);
    // A new variable is cheaper than a large diagram, but a sum must stay one.
    const bool is_sum = yes == negated(no) && is_parity_[condition / 2] && is_parity_[no / 2];
    const Bit result = choose(condition, yes, no, is_sum ? usual_effort : kEffortBeforeDefining);
    return is_lost(result) ? define({condition, yes, no}) : result;
}

Bit Bits::choose_exactly(Bit condition, Bit yes, Bit no) {
    const Bit result = choose(condition, yes, no, kMostNodes);
    if (is_lost(result)) fail_too_large();
    return result;
}

Bit Bits::descend(Bit condition, Bit yes, Bit no, int depth) {
    if (is_constant(condition)) return condition == kTrue ? yes : no;
    if ((condition & 1) != 0) {
        condition = negated(condition);
        std::swap(yes, no);
    }
    if (yes / 2 == condition / 2) yes = yes == condition ? kTrue : kFalse;
    if (no / 2 == condition / 2) no = no == condition ? kFalse : kTrue;
    if (yes == no) return yes;
    if (is_constant(yes) && is_constant(no)) return condition ^ no;

    const Bit flag = no & 1;
    yes ^= flag;
    no ^= flag;
    Remembered& known = cache_[hash(yes, no, condition) % cache_.size()];
    if (known.condition == condition && known.yes == yes && known.no == no) return known.result ^ flag;
    if (++steps_taken_ > last_step_ || depth == kDeepest) return lost(kTooIntricate);

    const std::uint32_t top = std::max({level(condition), level(yes), level(no)});
    Bit halves[2];
    for (const bool value : {false, true}) {
        const Bit half = descend(branch(condition, top, value), branch(yes, top, value),
                                 branch(no, top, value), depth + 1);
        if (is_lost(half)) return half;
        halves[value ? 1 : 0] = half;
    }
    known = {condition, yes, no, make(top, halves[0], halves[1])};
    return known.result ^ flag;
}

std::optional<std::vector<Bits::Variable>> Bits::terms(Bit bit) const {
    std::vector<Variable> found;
    for (; !is_constant(bit); bit = nodes_[bit / 2].low) {
        const Node& node = nodes_[bit / 2];
        if (node.high != negated(node.low)) return std::nullopt;
        found.push_back(node.level - 1);
    }
    return found;
}

std::optional<std::vector<Bits::Variable>> Bits::terms_where_zero(
    Bit bit, const std::function<bool(Variable)>& is_chosen) const {
    const auto skip_chosen = [&](Bit part) {
        while (!is_constant(part) && is_chosen(top(part))) part = given(part, top(part), false);
        return part;
    };
    std::vector<Variable> found;
    for (bit = skip_chosen(bit); !is_constant(bit);) {
        const Bit low = skip_chosen(given(bit, top(bit), false));
        const Bit high = skip_chosen(given(bit, top(bit), true));
        if (high == negated(low)) {
            found.push_back(top(bit));
        } else if (high != low) {
            return std::nullopt;
        }
        bit = low;
    }
    return found;
}

std::vector<Bits::Variable> Bits::support(Bit bit) const {
    std::vector<Variable> found;
    std::unordered_set<std::uint32_t> seen = {0};
    for (std::vector<Bit> waiting = {bit}; !waiting.empty();) {
        const std::uint32_t index = waiting.back() / 2;
        waiting.pop_back();
        if (!seen.insert(index).second) continue;
        found.push_back(nodes_[index].level - 1);
        waiting.insert(waiting.end(), {nodes_[index].low, nodes_[index].high});
    }
    std::sort(found.begin(), found.end());
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
}

std::optional<Bits::Derivation> Bits::derivation(Bit bit) const {
    const auto found = derivations_.find(bit / 2);
    if (found == derivations_.end()) return std::nullopt;
    const auto [condition, yes, no] = found->second;
    return Derivation{condition, yes ^ (bit & 1), no ^ (bit & 1)};
}

Bit Bits::at_index(Bit bit, std::uint32_t index) const {
    while (level(bit) > kFirstIndexVariable)
        bit = branch(bit, level(bit), (index >> (top(bit) - kFirstIndexVariable) & 1) != 0);
    return bit;
}

Bit Bits::indices_of(Bit bit) {
    std::unordered_map<Bit, Bit> known;
    const auto visit = [&](const auto& self, Bit part) -> Bit {
        const std::uint32_t at = level(part);
        if (at <= kFirstIndexVariable) return part == kFalse ? kFalse : kTrue;
        if (const auto found = known.find(part); found != known.end()) return found->second;
        const Bit low = self(self, branch(part, at, false));
        const Bit result = make(at, low, self(self, branch(part, at, true)));
        return known[part] = result;
    };
    return visit(visit, bit);
}

std::vector<Bits::Variable> Bits::example(Bit bit) const {
    std::vector<Variable> ones;
    while (!is_constant(bit)) {
        const bool is_set = branch(bit, level(bit), false) == kFalse;
        if (is_set) ones.push_back(top(bit));
        bit = branch(bit, level(bit), is_set);
    }
    std::reverse(ones.begin(), ones.end());
    return ones;
}

void Bits::constrain(std::span<Bit> bits, Bit guard) {
    std::unordered_map<std::uint64_t, Bit> known;
    const auto visit = [&](const auto& self, Bit bit, Bit within, int depth) -> Bit {
        if (within == kTrue || is_constant(bit)) return bit;
        const std::uint64_t key = std::uint64_t{bit} << 32 | within;
        if (const auto found = known.find(key); found != known.end()) return found->second;
        if (depth == kDeepest || known.size() == kMostNodes / 8) fail_too_large();
        ++steps_taken_;
        const std::uint32_t at = std::max(level(bit), level(within));
        // A side of the variable that the guard rules out takes the values of the other side.
        const auto half = [&](bool value) {
            if (branch(within, at, value) == kFalse) value = !value;
            return self(self, branch(bit, at, value), branch(within, at, value), depth + 1);
        };
        const Bit low = half(false);
        const Bit result = make(at, low, half(true));
        return known[key] = result;
    };
    for (Bit& bit : bits) bit = visit(visit, bit, guard, 0);
}

}  // namespace hugrun::analysis
