// The passes that only remove things: dead code, and jumps to blocks that nothing else enters.

#include <algorithm>
#include <iterator>

#include "runtime/lower/flow.hpp"
#include "runtime/lower/passes.hpp"

namespace hugrun::ir {

bool remove_dead_code(Function& function) {
    struct Definition {
        const Instruction* instruction = nullptr;
        BlockId block = 0;
        std::uint32_t parameter = 0;
    };
    const Digraph flow = sort_blocks(function);
    std::vector<Definition> definitions(function.value_count());
    std::vector<bool> live(function.value_count());
    Values pending;
    const auto need = [&](Value value) {
        if (!live[value] && function.is_computed(value)) pending.push_back(value);
        live[value] = true;
    };
    for (BlockId id = 0; id < flow.size(); ++id) {
        const Block& block = function.blocks[id];
        for (std::uint32_t i = 0; i < block.parameters.size(); ++i)
            definitions[block.parameters[i]] = {nullptr, id, i};
        for (const Instruction& instruction : block.instructions) {
            for (std::uint32_t i = 0; i < instruction.result_count; ++i) {
                definitions[instruction.result + i] = {&instruction};
            }
            if (instruction.effect > Effect::Reads) std::ranges::for_each(instruction.operands, need);
        }
        std::ranges::for_each(block.end.operands, need);
    }
    while (!pending.empty()) {
        const auto [instruction, block, parameter] = definitions[pending.back()];
        pending.pop_back();
        if (instruction == nullptr) {
            for (const Digraph::Arc& arc : flow.in(block)) need(edge_of(function, arc).arguments[parameter]);
        } else if (instruction->effect <= Effect::Reads) {
            std::ranges::for_each(instruction->operands, need);
        }
    }

    bool changed = false;
    for (Block& block : function.blocks) {
        changed |= 0 < std::erase_if(block.instructions, [&](const Instruction& instruction) {
                       const auto first = live.begin() + instruction.result;
                       return instruction.effect <= Effect::Reads &&
                              std::find(first, first + instruction.result_count, true) ==
                                  first + instruction.result_count;
                   });
    }
    remove_parameters(function, [&](Value parameter) {
        changed |= !live[parameter];
        return !live[parameter];
    });
    return changed;
}

bool merge_blocks(Function& function) {
    const Digraph flow = sort_blocks(function);
    bool changed = false;
    for (Block& block : function.blocks) {
        while (block.end.is(Opcode::Jump)) {
            const BlockId target = block.end.edges[0].target;
            Block& next = function.blocks[target];
            // Such a block's parameters are for `fold` to remove first.
            if (flow.in(target).size() != 1 || !next.parameters.empty()) break;
            std::ranges::move(next.instructions, std::back_inserter(block.instructions));
            block.end = std::move(next.end);
            next = {};
            changed = true;
        }
    }
    return changed;
}

}  // namespace hugrun::ir
