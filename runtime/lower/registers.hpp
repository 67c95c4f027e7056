#pragma once

#include "runtime/bytecode/executable.hpp"
#include "runtime/lower/flow.hpp"

namespace hugrun::ir {

struct Allocation {
    /// Gives each value's register. A function's parameters have the first registers.
    std::vector<bytecode::Register> registers;
    /// No value has this register. It is used to break cycles of moves.
    bytecode::Register spare = 0;
    std::vector<bytecode::LiveRange> live_ranges;
    /// Gives the point at which each block starts.
    std::vector<std::uint32_t> starts;
};

/// Gives a block's parameter and its arguments one register wherever their lives do not overlap, so that
/// most jumps move nothing. The function has been prepared for emission.
Allocation allocate_registers(const Function& function, const Digraph& flow, const Loops& loops,
                              std::span<const BlockId> layout);

}  // namespace hugrun::ir
