#pragma once

#include "runtime/lower/flow.hpp"

namespace hugrun::ir {

/// Returns whether a scalar instruction's second operand goes into the instruction itself.
bool has_immediate(const Function& function, const Instruction& instruction);

/// Gives each edge of a branch that has arguments a block of its own, where their moves can go. Returns the
/// sorted flow graph.
Digraph split_edges(Function& function);

/// Brings instructions close to bytecode. Afterwards a comparison that only decides a branch is the last
/// instruction before it, and no operand is a constant, other than an immediate.
void prepare_instructions(Function& function, const Loops& loops);

/// Returns the order of the blocks in the code. Each loop is contiguous, only the edges that close cycles go
/// backwards, and blocks that cannot return come last. Within that, each is followed by its likeliest
/// successor.
std::vector<BlockId> lay_out(const Function& function, const Digraph& flow, const Loops& loops);

}  // namespace hugrun::ir
