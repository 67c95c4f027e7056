#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace hugrun::analysis {

/// A function of variables, such as the outcomes of measurements. Equal functions are equal numbers.
/// A bit may also be *lost*: nothing is then known of it except the reason why it could not be followed.
using Bit = std::uint32_t;

inline constexpr Bit kFalse = 0;
inline constexpr Bit kTrue = 1;

constexpr Bit lost(std::uint32_t reason) { return 1U << 31 | reason << 1; }
constexpr bool is_lost(Bit bit) { return bit >> 31 != 0; }
constexpr std::uint32_t reason_of(Bit lost_bit) { return lost_bit << 1 >> 2; }
constexpr bool is_constant(Bit bit) { return bit <= kTrue; }
constexpr Bit negated(Bit bit) { return bit ^ 1; }

/// Keeps bits as reduced, ordered binary decision diagrams. The newest variable is at the top and negation is
/// a flag on an edge, so adding a measurement to a parity takes one node.
///
/// Above all of those are the *index variables*, the binary digits of one number. The check of single faults
/// uses it for the number of the fault that strikes.
class Bits {
  public:
    using Variable = std::uint32_t;
    /// The operands of `choose`.
    using Derivation = std::array<Bit, 3>;

    /// The reason of a bit whose diagram grew too large.
    static constexpr std::uint32_t kTooIntricate = 0;
    static constexpr Variable kFirstIndexVariable = 1U << 31;

    Bits();

    /// How many steps an operation may take, unless it is given its own limit.
    std::int64_t usual_effort = 20'000;
    /// Set this at the start to keep the derivation of each bit that is no parity. A large result is
    /// then not lost, but becomes a new variable with that derivation.
    bool keeps_derivations = false;

    /// Variables count from 0.
    Bit new_variable();
    Bit variable(Variable number) { return make(number + 1, kFalse, kTrue); }
    Variable variable_count() const { return variables_; }
    /// Returns a new variable, which stands for the result of this derivation.
    Bit define(const Derivation& derivation);

    /// Returns `yes` where `condition` holds, and `no` elsewhere. It is lost if it takes more steps than
    /// `effort`, or may depend on a lost bit.
    Bit choose(Bit condition, Bit yes, Bit no, std::int64_t effort);
    Bit both(Bit a, Bit b, std::int64_t effort) { return choose(a, b, kFalse, effort); }
    Bit either(Bit a, Bit b, std::int64_t effort) { return choose(a, kTrue, b, effort); }
    /// These take the usual effort.
    Bit choose(Bit condition, Bit yes, Bit no);
    Bit both(Bit a, Bit b) { return choose(a, b, kFalse); }
    Bit either(Bit a, Bit b) { return choose(a, kTrue, b); }
    Bit differ(Bit a, Bit b) { return choose(a, negated(b), b); }
    /// These take any effort, and throw `Error` rather than lose a bit.
    Bit choose_exactly(Bit condition, Bit yes, Bit no);
    Bit both_exactly(Bit a, Bit b) { return choose_exactly(a, b, kFalse); }
    Bit either_exactly(Bit a, Bit b) { return choose_exactly(a, kTrue, b); }
    Bit differ_exactly(Bit a, Bit b) { return choose_exactly(a, negated(b), b); }
    /// Counts the steps of all operations so far.
    std::uint64_t steps_taken() const { return steps_taken_; }

    // The rest are for bits that are not lost.

    /// Returns how a bit was made, if derivations are kept and it is no parity of plain variables.
    std::optional<Derivation> derivation(Bit bit) const;
    /// Returns the variables, newest first, if the bit is their sum or its negation.
    std::optional<std::vector<Variable>> terms(Bit bit) const;
    /// Does what `terms` does, for the bit as it is where the chosen variables are all 0.
    std::optional<std::vector<Variable>> terms_where_zero(
        Bit bit, const std::function<bool(Variable)>& is_chosen) const;
    /// Returns all the variables that the bit depends on.
    std::vector<Variable> support(Bit bit) const;
    /// Returns the highest variable of a bit that is not constant.
    Variable top(Bit bit) const { return level(bit) - 1; }
    /// Returns the bit where a variable has this value. No variable of the bit may be higher.
    Bit given(Bit bit, Variable variable, bool value) const { return branch(bit, variable + 1, value); }
    /// Returns the bit where the index variables spell this number.
    Bit at_index(Bit bit, std::uint32_t index) const;
    /// Returns the numbers for which the bit can be true, as a function of the index variables alone.
    Bit indices_of(Bit bit);
    /// Returns, in ascending order, the variables to set so that a bit is true when all others are false.
    std::vector<Variable> example(Bit bit) const;
    /// Changes the bits outside `guard`, so that they take only those joint values that they have inside it.
    /// This is the generalised cofactor of Coudert and Madre.
    void constrain(std::span<Bit> bits, Bit guard);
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
    std::vector<std::uint32_t> table_;  // A hash table of nodes, in which 0 marks a vacant entry.
    std::vector<Remembered> cache_;
    std::vector<bool> is_parity_;  // By node: whether it is a sum of variables that have no derivation.
    std::unordered_map<std::uint32_t, Derivation> derivations_;  // By node.
    std::unordered_set<std::uint32_t> defined_levels_;
    std::uint32_t variables_ = 0;
    std::uint64_t steps_taken_ = 0;
    std::uint64_t last_step_ = 0;  // The last step that the operation in progress may take.
};

}  // namespace hugrun::analysis
