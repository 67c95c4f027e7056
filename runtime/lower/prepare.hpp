#pragma once

#include "runtime/lower/flow.hpp"

namespace hugrun::ir {

/// Whether a scalar instruction's second operand goes into the instruction itself.
bool has_immediate(const Function& function, const Instruction& instruction);

/// Brings a function close to bytecode, and sorts its blocks. Afterwards only jumps have arguments; a
/// comparison that only decides a branch is the last instruction before it; and no operand is a constant,
/// other than an immediate.
void prepare_for_emission(Function& function);

/// The order of the blocks in the code: each is followed by its likeliest successor, and dead ends come last.
std::vector<BlockId> lay_out(const Digraph& flow, const Loops& loops, const std::vector<bool>& dead_ends);

}  // namespace hugrun::ir
