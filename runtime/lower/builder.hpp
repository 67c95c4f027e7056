#pragma once

#include <functional>

#include "runtime/lower/ir.hpp"

namespace hugrun::ir {

/// Appends instructions to a function, and gives structured control flow to ops that need some.
class Builder {
  public:
    /// `budget` counts down the words that a program's SSA form may still take.
    Builder(Function& function, std::size_t& budget) : function_(function), budget_(budget) {}

    Function& function() const { return function_; }
    void move_to(BlockId block) { block_ = block; }
    void set_origin(std::uint32_t node) { origin_ = node; }
    /// Takes words from the budget, and throws `Error` once it is spent.
    void charge(std::size_t words);

    Value constant(Word word) { return function_.constant(word); }
    Value scalar(Opcode opcode, Value a, Value b);
    Value with_constant(Opcode opcode, Value a, Word b) { return scalar(opcode, a, constant(b)); }
    Values emit(Opcode opcode, Values operands, std::span<const Slot> results = {},
                std::uint32_t immediate = 0);
    Value emit(Opcode opcode, Values operands, Slot result, std::uint32_t immediate = 0);
    Values emit(Instruction instruction);

    /// These end the current block; `move_to` must follow.
    void end(Opcode opcode, Values operands, std::vector<Edge> edges = {});
    void jump(BlockId target, Values arguments = {}) {
        end(Opcode::Jump, {}, {{target, std::move(arguments)}});
    }
    /// Ends the shot here. Whatever is emitted next goes into a block that nothing reaches.
    void stop(Opcode panic_or_exit, Value signal, Value message);

    /// Runs `arm(i)` for the i below `count` that `index` holds, and returns the values that it gives.
    Values choose(Value index, std::size_t count, std::span<const Slot> results,
                  const std::function<Values(std::size_t)>& arm);
    /// Runs `body(i, carried)` for each i below `count`, and returns what the last run gave.
    Values repeat(Value count, const Values& initial, std::span<const Slot> slots,
                  const std::function<Values(Value, Values)>& body);

  private:
    Function& function_;
    std::size_t& budget_;
    BlockId block_ = 0;
    std::uint32_t origin_ = 0;
};

template <class Item>
std::vector<Item> joined(std::vector<Item> first, std::span<const std::type_identity_t<Item>> second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

inline Values copied(std::span<const Value> values) { return {values.begin(), values.end()}; }

}  // namespace hugrun::ir
