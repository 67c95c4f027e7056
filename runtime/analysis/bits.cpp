#include "runtime/analysis/bits.hpp"

#include <algorithm>
#include <unordered_set>

#include "extension/fail.hpp"
#include "runtime/vm/scalar.hpp"

namespace hugrun::analysis {
namespace {

constexpr std::size_t kMostNodes = std::size_t{1} << 26;
constexpr int kDeepest = 10'000;

std::size_t hash(std::uint64_t a, std::uint64_t b, std::uint64_t c) { return vm::mix(a << 32 | b, c); }

}  // namespace

Bits::Bits() : nodes_(1), table_(1024), cache_(std::size_t{1} << 16) {}

Bit Bits::new_variable() { return make(++variables_, kFalse, kTrue); }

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
        if (nodes_.size() > kMostNodes)
            fail(Code::LimitExceeded,
                 "what the program computes from its measurements is too much to follow");
        table_.assign(2 * table_.size(), 0);
        for (std::uint32_t i = 1; i < nodes_.size(); ++i) entry_for(nodes_[i]) = i;
    }
    const Bit flag = low & 1;
    const Node node{level, low ^ flag, high ^ flag};
    std::uint32_t& entry = entry_for(node);
    if (entry == 0) {
        entry = static_cast<std::uint32_t>(nodes_.size());
        nodes_.push_back(node);
    }
    return 2 * entry + flag;
}

Bit Bits::choose(Bit condition, Bit yes, Bit no, int effort) {
    if (is_constant(condition)) return condition == kTrue ? yes : no;
    if (yes == no) return yes;
    for (const Bit bit : {condition, yes, no}) {
        if (is_lost(bit)) return bit;
    }
    steps_left_ = effort;
    return descend(condition, yes, no, 0);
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
    if (--steps_left_ < 0 || depth == kDeepest) return lost(kTooIntricate);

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

}  // namespace hugrun::analysis
