#include "runtime/lower/spill.hpp"

#include <utility>

namespace hugrun::ir {
namespace {

/// A value is long-lived if it is live in more blocks than this.
constexpr std::size_t kMostBlocks = 48;
/// So many long-lived values may stay in registers.
constexpr std::size_t kMostValues = 256;

Values long_lived_values(const Function& function, const Digraph& flow) {
    const std::vector<BlockId> homes = defining_blocks(function);
    std::vector<Digraph::Arc> uses;
    for (BlockId id = 0; id < flow.size(); ++id) {
        Block::for_each_use(function.blocks[id], [&](Value use) {
            if (homes[use] != kNone && homes[use] != id) uses.push_back({use, id});
        });
    }
    const Digraph users(std::max(function.value_count(), flow.size()), uses);

    Values found;
    Values visitors(flow.size(), kNone);
    std::vector<BlockId> live;
    for (Value value = 0; value < homes.size(); ++value) {
        // Walks back from the uses towards the definition.
        const auto visit = [&](BlockId block) {
            if (block != homes[value] && std::exchange(visitors[block], value) != value)
                live.push_back(block);
            return live.size() <= kMostBlocks;
        };
        live.clear();
        for (const Digraph::Arc& use : users.out(value)) visit(use.to);
        for (std::size_t i = 0; i < live.size() && live.size() <= kMostBlocks; ++i) {
            for (const Digraph::Arc& arc : flow.in(live[i])) {
                if (!visit(arc.from)) break;
            }
        }
        if (live.size() > kMostBlocks) found.push_back(value);
    }
    return found;
}

class Spiller {
  public:
    Spiller(Function& function, const Values& spilled, std::uint32_t size_index)
        : function_(function), size_index_(size_index), words_(function.value_count(), kNone) {
        for (std::uint32_t word = 0; word < spilled.size(); ++word) words_[spilled[word]] = word;
    }

    void run() {
        const std::vector<BlockId> homes = defining_blocks(function_);
        for (BlockId id = 0; id < function_.blocks.size(); ++id) {
            Block& block = function_.blocks[id];
            std::vector<Instruction> instructions = std::exchange(block.instructions, {});
            code_ = &block.instructions;
            if (id == 0) {
                array_ = add(Opcode::Alloc, {}, Slot::Handle, size_index_);
                zero_ = add(Opcode::Const, {function_.constant(0)}, Slot::Data, 0);
            }
            const auto load_all = [&](Values& uses) {
                for (Value& use : uses) {
                    if (is_spilled(use) && homes[use] != id)
                        use = add(Opcode::Load, {array_, zero_}, function_.slot(use), words_[use]);
                }
            };
            for (const Value parameter : block.parameters) store(parameter);
            for (Instruction& instruction : instructions) {
                load_all(instruction.operands);
                const Value first = instruction.result;
                const Value end = first + instruction.result_count;
                code_->push_back(std::move(instruction));
                for (Value result = first; result < end; ++result) store(result);
            }
            load_all(block.end.operands);
            for (Edge& edge : block.end.edges) load_all(edge.arguments);
            if (block.end.is(Opcode::Return))
                code_->push_back(function_.make(Opcode::Free, {array_}, {}, size_index_));
        }
    }

  private:
    bool is_spilled(Value value) const { return value < words_.size() && words_[value] != kNone; }

    Value add(Opcode opcode, Values operands, Slot result, std::uint32_t immediate) {
        return code_->emplace_back(function_.make(opcode, std::move(operands), {&result, 1}, immediate))
            .result;
    }

    void store(Value value) {
        if (is_spilled(value))
            code_->push_back(function_.make(Opcode::Store, {array_, zero_, value}, {}, words_[value]));
    }

    Function& function_;
    std::uint32_t size_index_;
    /// Gives each value's word of the array, or `kNone`.
    std::vector<std::uint32_t> words_;
    Value array_ = 0;
    Value zero_ = 0;
    std::vector<Instruction>* code_ = nullptr;
};

}  // namespace

void spill_long_lived_values(Function& function, const Digraph& flow,
                             std::vector<std::uint32_t>& array_sizes) {
    if (flow.size() <= kMostBlocks) return;
    const Values spilled = long_lived_values(function, flow);
    if (spilled.size() <= kMostValues) return;
    array_sizes.push_back(static_cast<std::uint32_t>(spilled.size()));
    Spiller(function, spilled, static_cast<std::uint32_t>(array_sizes.size() - 1)).run();
}

}  // namespace hugrun::ir
