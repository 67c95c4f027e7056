#include <algorithm>

#include "runtime/lower/flow.hpp"
#include "runtime/lower/passes.hpp"

namespace hugrun::ir {
namespace {

constexpr std::size_t kMostInstructions = 4;
constexpr std::size_t kMostSelects = 2;

bool is_cheap(const Instruction& instruction) {
    const Opcode opcode = instruction.opcode;
    const bool divides = opcode >= Opcode::DivU && opcode <= Opcode::ModS;
    return opcode == Opcode::Select || (bytecode::is_scalar(opcode) && !divides);
}

/// One arm of a branch: an edge to the join, after a block of cheap work that only this branch enters.
struct Side {
    Block* work;
    const Edge* edge;

    Side(Function& function, const Digraph& flow, const Edge& first) : work(&function.blocks[first.target]) {
        if (flow.in(first.target).size() != 1 || !work->parameters.empty() || !work->end.is(Opcode::Jump) ||
            !std::ranges::all_of(work->instructions, is_cheap)) {
            work = nullptr;
        }
        edge = work != nullptr ? work->end.edges.data() : &first;
    }

    std::size_t size() const { return work != nullptr ? work->instructions.size() : 0; }
};

bool convert(Function& function, const Digraph& flow, Block& block) {
    const Side no(function, flow, block.end.edges[0]);
    const Side yes(function, flow, block.end.edges[1]);
    if (no.edge->target != yes.edge->target || no.size() + yes.size() > kMostInstructions) return false;

    Edge joined = *yes.edge;
    const Values& parameters = function.blocks[joined.target].parameters;
    std::vector<std::size_t> differing;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const Value other = no.edge->arguments[i];
        if (joined.arguments[i] == Function::kUndefined) joined.arguments[i] = other;
        if (joined.arguments[i] == other || other == Function::kUndefined) continue;
        if (function.slot(parameters[i]) == Slot::Handle || differing.size() == kMostSelects) return false;
        differing.push_back(i);
    }
    for (Block* work : {no.work, yes.work}) {
        if (work != nullptr) std::ranges::move(work->instructions, std::back_inserter(block.instructions));
    }
    for (const std::size_t i : differing) {
        const Slot slot = function.slot(parameters[i]);
        Values operands = {block.end.operands[0], joined.arguments[i], no.edge->arguments[i]};
        block.instructions.push_back(function.make(Opcode::Select, std::move(operands), {&slot, 1}));
        joined.arguments[i] = block.instructions.back().result;
    }
    block.end.jump(std::move(joined));
    return true;
}

}  // namespace

bool convert_ifs(Function& function) {
    const Digraph flow = sort_blocks(function);
    bool changed = false;
    for (std::size_t id = flow.size(); id-- > 0;) {
        Block& block = function.blocks[id];
        if (block.end.edges.size() == 2) changed |= convert(function, flow, block);
    }
    return changed;
}

}  // namespace hugrun::ir
