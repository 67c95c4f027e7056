#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/lower/flow.hpp"
#include "runtime/lower/passes.hpp"

namespace hugrun::ir {
namespace {

/// One sweep over the blocks, in which a value that equals another is replaced by it.
class Folder {
  public:
    Folder(Function& function, const Module& module)
        : function_(function),
          module_(module),
          flow_(sort_blocks(function)),
          facts_(function.value_count()),
          reached_(flow_.size()),
          taken_(flow_.size(), kNone) {}

    bool run() {
        for (BlockId id = 0; id < flow_.size(); ++id) {
            if (id > 0 && !fold_parameters(id)) continue;
            reached_[id] = true;
            Block& block = function_.blocks[id];
            for (Instruction& instruction : block.instructions) fold_instruction(instruction);
            std::erase_if(block.instructions, [&](const Instruction& instruction) {
                return instruction.effect == Effect::None && is_replaced(instruction.result);
            });
            block.for_each_definition([&](Value value) { facts_[value].block = id; });
            for (const Instruction& instruction : block.instructions) {
                if (bytecode::is_scalar(instruction.opcode)) facts_[instruction.result].scalar = &instruction;
            }
            fold_branch(id);
        }
        if (changed_)
            remove_parameters(function_, [&](Value parameter) {
                return is_replaced(parameter) || facts_[parameter].scalar != nullptr;
            });
        // Edges keep their numbers until here, since `flow_` names them.
        for (BlockId id = 0; id < flow_.size(); ++id) {
            Terminator& end = function_.blocks[id].end;
            if (taken_[id] != kNone) end.jump(std::move(end.edges[taken_[id]]));
            if (end.is(Opcode::Switch) && end.edges.size() == 2 && strip_not(end.operands[0])) {
                std::swap(end.edges[0], end.edges[1]);
            }
            Block::for_each_use(function_.blocks[id], [&](Value& use) { update(use); });
        }
        return changed_;
    }

  private:
    struct Facts {
        Value replacement = kNone;
        /// The bit that this is the negation of.
        Value negates = kNone;
        BlockId block = kNone;
        /// The scalar instruction that gives it, once its block has been folded.
        const Instruction* scalar = nullptr;
    };

    bool is_replaced(Value value) const {
        return value < facts_.size() && facts_[value].replacement != kNone;
    }

    Value resolve(Value value) const {
        while (is_replaced(value)) value = facts_[value].replacement;
        return value;
    }

    void update(Value& use) {
        changed_ |= is_replaced(use);
        use = resolve(use);
    }

    void replace(Value value, Value replacement) {
        facts_[value].replacement = replacement;
        changed_ = true;
    }

    bool strip_not(Value& bit) {
        bit = resolve(bit);
        if (!function_.is_computed(bit) || facts_[bit].negates == kNone) return false;
        bit = facts_[bit].negates;
        return changed_ = true;
    }

    bool is_live(const Digraph::Arc& arc) const {
        return goes_back(arc) ||
               (reached_[arc.from] && (taken_[arc.from] == kNone || taken_[arc.from] == arc.label));
    }

    /// Returns whether the block can be reached.
    bool fold_parameters(BlockId id) {
        incoming_.clear();
        for (const Digraph::Arc& arc : flow_.in(id)) {
            if (is_live(arc)) incoming_.push_back(&edge_of(function_, arc));
        }
        if (incoming_.empty()) return false;
        const Values& parameters = function_.blocks[id].parameters;
        // Backwards edges alone may still enter an irreducible cycle; or it is dead, and the next sweep drops
        // it.
        const bool has_forward_edge = std::ranges::any_of(
            flow_.in(id), [&](const Digraph::Arc& arc) { return !goes_back(arc) && is_live(arc); });
        for (std::size_t i = 0; has_forward_edge && i < parameters.size(); ++i) {
            if (const Value only = only_argument(id, i); only != kNone) {
                replace(parameters[i], only);
            } else if (const Instruction* common =
                           starts_cycle(flow_, id) ? nullptr : common_instruction(i)) {
                std::vector<Instruction>& code = function_.blocks[id].instructions;
                code.insert(code.begin(), *common)->result = parameters[i];
                changed_ = true;
            }
        }
        return true;
    }

    Value only_argument(BlockId id, std::size_t index) {
        Value only = Function::kUndefined;
        bool meets_undefined = false;
        for (const Edge* edge : incoming_) {
            const Value argument = resolve(edge->arguments[index]);
            meets_undefined |= argument == Function::kUndefined;
            if (argument == Function::kUndefined || argument == function_.blocks[id].parameters[index])
                continue;
            if (only != Function::kUndefined && only != argument) return kNone;
            only = argument;
        }
        if (!meets_undefined || !function_.is_computed(only)) return only;
        // The value can stand in for nothing only where it has been computed on every path.
        if (!dominators_) dominators_.emplace(flow_, 0);
        return facts_[only].block != kNone && dominators_->dominates(facts_[only].block, id) ? only : kNone;
    }

    /// Returns the instruction that computes the argument, if it is the same one on every edge.
    const Instruction* common_instruction(std::size_t index) const {
        const Instruction* common = nullptr;
        for (const Edge* edge : incoming_) {
            const Value argument = resolve(edge->arguments[index]);
            const Instruction* scalar = function_.is_computed(argument) ? facts_[argument].scalar : nullptr;
            if (scalar == nullptr) return nullptr;
            if (common != nullptr &&
                (scalar->opcode != common->opcode || scalar->operands != common->operands))
                return nullptr;
            common = scalar;
        }
        return common;
    }

    void fold_branch(BlockId id) {
        const Terminator& end = function_.blocks[id].end;
        if (!end.is(Opcode::Switch)) return;
        if (const std::optional<Word> index = function_.known(resolve(end.operands[0]))) {
            taken_[id] = static_cast<std::uint32_t>(std::min<Word>(*index, end.edges.size() - 1));
            changed_ = true;
        }
    }

    void fold_instruction(Instruction& instruction) {
        for (Value& operand : instruction.operands) update(operand);
        Values& operands = instruction.operands;
        Value same = kNone;
        if (bytecode::is_scalar(instruction.opcode)) {
            same = fold_scalar(instruction);
        } else if (instruction.opcode == Opcode::Select) {
            same = fold_select(instruction);
        } else if (instruction.opcode == Opcode::Apply) {
            const auto [a, b] = std::pair(function_.known(operands[0]), function_.known(operands[1]));
            if (a && b) same = function_.constant(module_.scalar_functions[instruction.immediate](*a, *b));
        } else if (instruction.opcode == Opcode::CallIndirect && operands[0] != Function::kUndefined &&
                   function_.known(operands[0])) {
            instruction.opcode = Opcode::Call;
            instruction.immediate = static_cast<std::uint32_t>(*function_.known(operands[0]));
            operands.erase(operands.begin());
            changed_ = true;
        }
        if (same != kNone) replace(instruction.result, same);
        if (instruction.opcode != Opcode::Call) return;
        for (Value result = instruction.result;
             const std::uint32_t parameter : module_.returned_parameters[instruction.immediate]) {
            if (parameter != kNone) facts_[result].replacement = operands[parameter];
            ++result;
        }
    }

    Value rewrite(Instruction& instruction, Opcode opcode, Value a, Word b) {
        instruction.opcode = opcode;
        instruction.operands = {a, function_.constant(b)};
        changed_ = true;
        return fold_scalar(instruction);
    }

    Value fold_select(Instruction& select) {
        Values& operands = select.operands;
        if (strip_not(operands[0])) std::swap(operands[1], operands[2]);
        const Value condition = operands[0];
        const auto [yes, no] = std::pair(operands[1], operands[2]);
        if (const std::optional<Word> known = function_.known(condition)) return *known != 0 ? yes : no;
        if (yes == no || no == Function::kUndefined) return yes;
        if (yes == Function::kUndefined) return no;
        if (function_.slot(condition) != Slot::Bit) return kNone;
        if (function_.known(yes) == 1 && function_.known(no) == 0) return condition;
        if (function_.known(yes) == 0 && function_.known(no) == 1)
            return rewrite(select, Opcode::Xor, condition, 1);
        return kNone;
    }

    /// Returns the value that the instruction equals, if there is one. It may instead become a cheaper one.
    Value fold_scalar(Instruction& instruction) {
        Values& operands = instruction.operands;
        if (!function_.is_computed(operands[0])) {
            const bytecode::OpcodeInfo& row = bytecode::info(instruction.opcode);
            if (const std::optional<Word> b = function_.known(operands[1])) {
                return function_.constant(row.evaluate(*function_.known(operands[0]), *b));
            }
            if (row.can_exchange) {
                std::swap(operands[0], operands[1]);
                instruction.opcode = row.exchanged;
            }
        }
        const std::optional<Word> b = function_.known(operands[1]);
        return b ? fold_with_constant(instruction, operands[0], *b) : kNone;
    }

    Value fold_with_constant(Instruction& instruction, Value a, Word b) {
        const bool is_bit = function_.slot(a) == Slot::Bit;
        const bool is_power = std::has_single_bit(b);
        switch (instruction.opcode) {
            case Opcode::Add:
            case Opcode::Sub:
            case Opcode::Or:
            case Opcode::Shl:
            case Opcode::ShrU:
            case Opcode::ShrS: return b == 0 ? a : kNone;
            case Opcode::Mul: return b == 1 ? a : b == 0 ? function_.constant(0) : kNone;
            case Opcode::And:
                if (b == 0) return function_.constant(0);
                return b == ~Word{0} || (is_bit && (b & 1) != 0) ? a : kNone;
            case Opcode::Xor:
                if (b != 1 || !is_bit) return b == 0 ? a : kNone;
                facts_[instruction.result].negates = a;
                return facts_[a].negates;
            case Opcode::Eq:
            case Opcode::Ne:
                if (!is_bit || b > 1) return kNone;
                return rewrite(instruction, Opcode::Xor, a, instruction.opcode == Opcode::Eq ? 1 - b : b);
            case Opcode::DivU:
                return is_power ? rewrite(instruction, Opcode::ShrU, a, std::countr_zero(b)) : kNone;
            case Opcode::DivS:
                return is_power ? rewrite(instruction, Opcode::ShrS, a, std::countr_zero(b)) : kNone;
            case Opcode::ModU:
            case Opcode::ModS:
                if (is_power && b <= 2) function_.narrow_to_bit(instruction.result);
                return is_power ? rewrite(instruction, Opcode::And, a, b - 1) : kNone;
            default: return kNone;
        }
    }

    Function& function_;
    const Module& module_;
    Digraph flow_;
    std::optional<DominatorTree> dominators_;
    std::vector<Facts> facts_;  // By value; constants made during the sweep have none.
    std::vector<bool> reached_;
    std::vector<std::uint32_t> taken_;  // By block: the one edge that its branch takes.
    std::vector<const Edge*> incoming_;
    bool changed_ = false;
};

}  // namespace

bool fold(Function& function, const Module& module) { return Folder(function, module).run(); }

}  // namespace hugrun::ir
