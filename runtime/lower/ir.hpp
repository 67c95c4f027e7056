#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/bytecode/opcode.hpp"

/// The SSA form between the graph and the bytecode. Tuples and sums are already taken apart into words, and
/// blocks have parameters in place of phi nodes. Qubits and arrays keep one handle for life: what orders
/// the work on them is the order of instructions, which no pass changes for those with effects.
namespace hugrun::ir {

using bytecode::Effect;
using bytecode::Opcode;

/// An index of `Function::values`.
using Value = std::uint32_t;
using Values = std::vector<Value>;
using BlockId = std::uint32_t;
inline constexpr std::uint32_t kNone = UINT32_MAX;

/// What a word holds.
enum class Slot : std::uint8_t {
    /// 0 or 1.
    Bit,
    Data,
    /// A qubit, an array or another resource.
    Handle,
};
using Slots = std::vector<Slot>;

struct Instruction {
    Opcode opcode;
    Effect effect;
    std::uint32_t immediate = 0;
    /// The node of the graph that this came from.
    std::uint32_t origin = 0;
    Values operands;
    /// Results are numbered consecutively.
    Value result = 0;
    std::uint32_t result_count = 0;
};

struct Edge {
    BlockId target;
    Values arguments;
};

/// Says how a block ends: `Jump` along its one edge; `Switch` along the edge that its operand indexes; or
/// `Return`, `Panic` or `Exit` with its operands.
struct Terminator {
    Opcode opcode = Opcode::Return;
    std::uint32_t origin = 0;
    Values operands;
    std::vector<Edge> edges;

    bool is(Opcode wanted) const { return opcode == wanted; }
    void jump(Edge edge) { *this = {Opcode::Jump, origin, {}, {std::move(edge)}}; }
};

struct Block {
    Values parameters;
    std::vector<Instruction> instructions;
    Terminator end;

    /// Calls `visit` with a reference to each use of a value.
    template <class Self, class Visit>
    static void for_each_use(Self& block, Visit visit) {
        for (auto& instruction : block.instructions) {
            for (auto& operand : instruction.operands) visit(operand);
        }
        for (auto& operand : block.end.operands) visit(operand);
        for (auto& edge : block.end.edges) {
            for (auto& argument : edge.arguments) visit(argument);
        }
    }

    template <class Visit>
    void for_each_definition(Visit visit) const {
        for (const Value parameter : parameters) visit(parameter);
        for (const Instruction& instruction : instructions) {
            for (std::uint32_t i = 0; i < instruction.result_count; ++i) visit(instruction.result + i);
        }
    }
};

class Function {
  public:
    /// This stands for the fields of the variants that a sum does not hold, and for results that never come.
    static constexpr Value kUndefined = 0;

    std::string name;
    /// The first is the entry, which no edge enters. Its parameters are the function's.
    std::vector<Block> blocks;

    Value constant(Word word);
    Value fresh(Slot slot);
    Values fresh(std::span<const Slot> slots);
    BlockId add_block(std::span<const Slot> parameters = {});
    /// Returns an instruction with fresh results, which is in no block yet.
    Instruction make(Opcode opcode, Values operands, std::span<const Slot> results,
                     std::uint32_t immediate = 0);
    /// Returns an instruction of a scalar opcode, which is in no block yet.
    Instruction make(Opcode opcode, Value a, Value b);

    std::size_t value_count() const { return values_.size(); }
    Slot slot(Value value) const { return values_[value].slot; }
    void narrow_to_bit(Value value) { values_[value].slot = Slot::Bit; }
    /// Returns whether a block defines the value, which is then neither a constant nor undefined.
    bool is_computed(Value value) const { return values_[value].is_computed; }
    /// Returns a constant's word. An undefined value may be anything, and counts as 0.
    std::optional<Word> known(Value value) const {
        return is_computed(value) ? std::nullopt : std::optional(values_[value].word);
    }
    /// Returns the number of blocks and instructions together.
    std::size_t size() const;

  private:
    struct Entry {
        Word word;
        Slot slot;
        bool is_computed;
    };

    std::vector<Entry> values_ = {{0, Slot::Bit, false}};
    std::unordered_map<Word, Value> constants_;
};

/// Removes the parameters that `unwanted` picks, other than the function's own, and the arguments passed to
/// them.
template <class Predicate>
void remove_parameters(Function& function, Predicate unwanted) {
    for (Block& block : function.blocks) {
        for (Edge& edge : block.end.edges) {
            const Values& parameters = function.blocks[edge.target].parameters;
            std::size_t kept = 0;
            for (std::size_t i = 0; i < parameters.size(); ++i) {
                if (!unwanted(parameters[i])) edge.arguments[kept++] = edge.arguments[i];
            }
            edge.arguments.resize(kept);
        }
    }
    for (Block& block : std::span(function.blocks).subspan(1)) std::erase_if(block.parameters, unwanted);
}

/// Copies blocks, within a function or into another, giving what they define fresh values.
class Copier {
  public:
    Copier(const Function& from, Function& to) : from_(from), to_(to) {}

    void map(Value original, Value copy) { copies_[original] = copy; }
    /// Returns a value's copy. Within one function, a value that has no copy stands for itself.
    Value operator()(Value original);
    /// Parameters that are already mapped are left out. Edges keep their targets.
    Block copy(const Block& block);

  private:
    const Function& from_;
    Function& to_;
    std::unordered_map<Value, Value> copies_;
};

}  // namespace hugrun::ir
