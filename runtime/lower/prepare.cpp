#include "runtime/lower/prepare.hpp"

#include <algorithm>
#include <utility>

namespace hugrun::ir {
namespace {

/// Moves a scalar instruction that only terminators use to just before each of them. A comparison can then
/// fuse with its branch, and a loop's next index is computed once the old one is done with, in its register.
void sink(Function& function, const Loops& loops) {
    constexpr std::uint32_t kMostCopies = 4;
    struct Candidate {
        const Instruction* instruction;
        BlockId block;
        std::uint32_t uses_left;
    };
    const std::vector<std::uint32_t> uses = use_counts(function);
    std::unordered_map<Value, Candidate> candidates;
    const auto for_each_final_use = [&](auto visit) {
        for (BlockId id = 0; id < function.blocks.size(); ++id) {
            Terminator& end = function.blocks[id].end;
            if (end.edges.empty()) continue;
            for (Value& use : end.is(Opcode::Jump) ? end.edges[0].arguments : end.operands) {
                if (const auto found = candidates.find(use); found != candidates.end())
                    visit(id, use, found->second);
            }
        }
    };
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
        for (const Instruction& instruction : function.blocks[id].instructions) {
            if (!bytecode::is_scalar(instruction.opcode) || uses[instruction.result] > kMostCopies) continue;
            candidates[instruction.result] = {&instruction, id, uses[instruction.result]};
        }
    }
    for_each_final_use([&](BlockId id, Value /*use*/, Candidate& candidate) {
        const bool fuses = function.blocks[id].end.edges.size() == 2 &&
                           bytecode::is_comparison(candidate.instruction->opcode);
        if (fuses || loops.depth(id) <= loops.depth(candidate.block)) --candidate.uses_left;
    });
    std::erase_if(candidates, [](const auto& entry) { return entry.second.uses_left > 0; });

    std::vector<std::pair<BlockId, Instruction>> copies;
    for_each_final_use([&](BlockId id, Value& use, const Candidate& candidate) {
        use = copies.emplace_back(id, *candidate.instruction).second.result =
            function.fresh(function.slot(use));
    });
    for (Block& block : function.blocks) {
        std::erase_if(block.instructions, [&](const Instruction& instruction) {
            return bytecode::is_scalar(instruction.opcode) && candidates.contains(instruction.result);
        });
    }
    for (auto& [id, copy] : copies) function.blocks[id].instructions.push_back(std::move(copy));
}

/// A constant that a loop uses is loaded once, at the entry; any other just before its use.
void load_constants(Function& function, const Loops& loops) {
    std::vector<Instruction> at_entry;
    std::unordered_map<Value, Value> loaded_at_entry;
    const auto load = [&](Value constant, std::vector<Instruction>& code) {
        const Slot slot = function.slot(constant);
        return code.emplace_back(function.make(Opcode::Const, {constant}, {&slot, 1})).result;
    };
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
        Block& block = function.blocks[id];
        const auto load_all = [&](std::span<Value> operands) {
            for (Value& operand : operands) {
                if (function.is_computed(operand)) continue;
                if (loops.depth(id) > 0 && !loaded_at_entry.contains(operand)) {
                    loaded_at_entry[operand] = load(operand, at_entry);
                }
                operand = loops.depth(id) > 0 ? loaded_at_entry[operand] : load(operand, block.instructions);
            }
        };
        for (Instruction& instruction : std::exchange(block.instructions, {})) {
            const std::span operands(instruction.operands);
            load_all(has_immediate(function, instruction) ? operands.first(1) : operands);
            block.instructions.push_back(std::move(instruction));
        }
        load_all(block.end.operands);
    }
    std::vector<Instruction>& entry = function.blocks[0].instructions;
    entry.insert(entry.begin(), at_entry.begin(), at_entry.end());
}

/// Returns for each block whether every path from it ends in a panic or an exit, or never ends.
std::vector<bool> find_dead_ends(const Function& function, const Digraph& flow) {
    std::vector<Digraph::Arc> reversed;
    const auto exit = static_cast<BlockId>(flow.size());
    for (BlockId block = 0; block < exit; ++block) {
        if (function.blocks[block].end.is(Opcode::Return)) reversed.push_back({exit, block});
        for (const Digraph::Arc& arc : flow.out(block)) reversed.push_back({arc.to, block});
    }
    std::vector<bool> dead(flow.size() + 1, true);
    for (const BlockId block : Digraph(flow.size() + 1, reversed).reverse_post_order(exit))
        dead[block] = false;
    return dead;
}

/// Moves all the blocks of each loop up to its header.
std::vector<BlockId> gather_loops(const std::vector<BlockId>& order, const Loops& loops) {
    const auto root = static_cast<BlockId>(order.size());
    std::vector<Digraph::Arc> members;
    for (std::size_t i = order.size(); i-- > 0;) {
        const BlockId own = loops.loop_of(order[i]);
        const BlockId around = own == order[i] ? loops.outer(own) : own;
        members.push_back({around == kNone ? root : around, order[i]});
    }
    std::vector<BlockId> gathered = Digraph(root + 1, members).reverse_post_order(root);
    gathered.erase(gathered.begin());
    return gathered;
}

}  // namespace

bool has_immediate(const Function& function, const Instruction& instruction) {
    if (!bytecode::is_scalar(instruction.opcode)) return false;
    const std::optional<Word> word = function.known(instruction.operands[1]);
    return word && as_signed(*word) == static_cast<std::int32_t>(*word);
}

Digraph split_edges(Function& function) {
    std::vector<Block> added;
    for (Block& block : function.blocks) {
        for (Edge& edge : block.end.edges) {
            if (block.end.is(Opcode::Jump) || edge.arguments.empty()) continue;
            const auto middle = static_cast<BlockId>(function.blocks.size() + added.size());
            added.emplace_back().end.jump(std::exchange(edge, {middle, {}}));
        }
    }
    std::ranges::move(added, std::back_inserter(function.blocks));
    return sort_blocks(function);
}

void prepare_instructions(Function& function, const Loops& loops) {
    sink(function, loops);
    load_constants(function, loops);
}

std::vector<BlockId> lay_out(const Function& function, const Digraph& flow, const Loops& loops) {
    const std::vector<bool> dead_ends = find_dead_ends(function, flow);
    std::vector<Digraph::Arc> arcs;
    for (BlockId block = 0; block < flow.size(); ++block) {
        const auto first = arcs.insert(arcs.end(), flow.out(block).begin(), flow.out(block).end());
        std::ranges::stable_sort(first, arcs.end(), {}, [&](const Digraph::Arc& arc) {
            return std::pair(loops.depth(arc.to), !dead_ends[arc.to]);
        });
    }
    std::vector<BlockId> order = Digraph(flow.size(), arcs).reverse_post_order(0);
    std::stable_partition(order.begin(), order.end(),
                          [&](BlockId block) { return !dead_ends[block] || block == 0; });
    return gather_loops(order, loops);
}

}  // namespace hugrun::ir
