#pragma once

#include <cstdint>
#include <optional>
#include <vector>

/// What can be said of all the shots of a program: the circuit that they perform, and which faults harm them.
namespace hugrun::analysis {

/// A function of variables, such as the outcomes of measurements. Equal functions are equal numbers, but for
/// those that are *lost*: nothing is known of them but why.
using Bit = std::uint32_t;

inline constexpr Bit kFalse = 0;
inline constexpr Bit kTrue = 1;

constexpr Bit lost(std::uint32_t reason) { return 1U << 31 | reason << 1; }
constexpr bool is_lost(Bit bit) { return bit >> 31 != 0; }
constexpr std::uint32_t reason_of(Bit lost_bit) { return lost_bit << 1 >> 2; }
constexpr bool is_constant(Bit bit) { return bit <= kTrue; }
constexpr Bit negated(Bit bit) { return bit ^ 1; }

/// Bits as reduced, ordered binary decision diagrams. The newest variable is at the top and negation is a
/// flag on an edge, so adding a measurement to a parity takes one node.
class Bits {
  public:
    using Variable = std::uint32_t;

    /// The reason of a bit whose diagram grew too large.
    static constexpr std::uint32_t kTooIntricate = 0;
    static constexpr int kUsualEffort = 20'000;

    Bits();

    /// Variables count from 0.
    Bit new_variable();

    /// `yes` where `condition` holds, and `no` elsewhere. It is lost if it takes more steps than `effort`, or
    /// may depend on a lost bit.
    Bit choose(Bit condition, Bit yes, Bit no, int effort = kUsualEffort);
    Bit both(Bit a, Bit b, int effort = kUsualEffort) { return choose(a, b, kFalse, effort); }
    Bit either(Bit a, Bit b, int effort = kUsualEffort) { return choose(a, kTrue, b, effort); }
    Bit differ(Bit a, Bit b) { return choose(a, negated(b), b); }

    // These are for bits that are not lost.

    /// The variables, newest first, if the bit is their sum or its negation.
    std::optional<std::vector<Variable>> terms(Bit bit) const;
    /// All that the bit depends on.
    std::vector<Variable> support(Bit bit) const;
    template <class ValueOf>
    bool evaluate(Bit bit, const ValueOf& value_of) const {
        while (!is_constant(bit)) bit = branch(bit, level(bit), value_of(level(bit) - 1));
        return bit == kTrue;
    }

  private:
    /// `low` is never negated. Level 0 is the constant's.
    struct Node {
        std::uint32_t level;
        Bit low;
        Bit high;
    };
    struct Remembered {
        Bit condition;
        Bit yes;
        Bit no;
        Bit result;
    };

    std::uint32_t level(Bit bit) const { return nodes_[bit / 2].level; }
    Bit branch(Bit bit, std::uint32_t at, bool value) const {
        const Node& node = nodes_[bit / 2];
        return node.level != at ? bit : (value ? node.high : node.low) ^ (bit & 1);
    }
    Bit make(std::uint32_t level, Bit low, Bit high);
    std::uint32_t& entry_for(const Node& node);
    Bit descend(Bit condition, Bit yes, Bit no, int depth);

    std::vector<Node> nodes_;
    std::vector<std::uint32_t> table_;  // Of nodes, by open addressing. 0 is vacant.
    std::vector<Remembered> cache_;
    std::uint32_t variables_ = 0;
    int steps_left_ = 0;
};

}  // namespace hugrun::analysis
