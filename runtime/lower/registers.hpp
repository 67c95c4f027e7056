#pragma once

#include "runtime/bytecode/executable.hpp"
#include "runtime/lower/flow.hpp"

namespace hugrun::ir {

struct Allocation {
    /// By value. A function's parameters have the first registers.
    std::vector<vm::Register> registers;
    /// One more than the values need, for breaking cycles of moves.
    vm::Register spare = 0;
    std::vector<vm::LiveRange> live_ranges;
    /// By block: the point at which it starts.
    std::vector<std::uint32_t> starts;
};

/// Gives a block's parameter and its arguments one register wherever their lives do not overlap, so that
/// most jumps move nothing. The function has been prepared for emission.
Allocation allocate_registers(const Function& function, const Digraph& flow, const Loops& loops,
                              std::span<const BlockId> layout);

}  // namespace hugrun::ir
