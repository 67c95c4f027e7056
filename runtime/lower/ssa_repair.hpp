#pragma once

#include "runtime/lower/ir.hpp"

namespace hugrun::ir {

/// A block and its copies, each of which has its own version of every value that the block defines.
struct BlockVersions {
    struct Version {
        BlockId block;
        /// They are in the order of the original's `for_each_definition`.
        Values values;
    };

    /// The original comes first.
    std::vector<Version> versions;
};

/// Makes each use of a value that now has several versions read the one that reaches it, adding block
/// parameters where paths with different ones meet. The blocks are sorted afterwards.
void repair_ssa(Function& function, std::span<const BlockVersions> copied);

}  // namespace hugrun::ir
