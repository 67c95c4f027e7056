#pragma once

#include "runtime/lower/flow.hpp"
#include "runtime/lower/passes.hpp"

namespace hugrun::ir {

/// What a group of shots needs to know at a block that branches; see `vm::Branch`.
struct Join {
    /// The nearest block on every path that returns. `kNone` if there is none.
    BlockId block = kNone;
    bool maskable = false;
    /// Whether at most one side goes on, the others ending in a panic or an exit.
    bool is_guard = false;
};

/// By function, whether a call of it may run under a mask.
std::vector<bool> maskable_functions(const Module& module);

/// By block. `flow` is the function's, whose blocks are sorted.
std::vector<Join> find_joins(const Function& function, const Digraph& flow,
                             const std::vector<bool>& maskable_functions);

/// By block, whether every path from it ends in a panic or an exit, or never ends.
std::vector<bool> dead_ends(const Function& function, const Digraph& flow);

}  // namespace hugrun::ir
