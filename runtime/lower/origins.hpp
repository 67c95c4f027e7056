#pragma once

#include "hugrun/graph/graph.hpp"
#include "runtime/bytecode/executable.hpp"
#include "runtime/lower/passes.hpp"

namespace hugrun::lower {

/// Turns the executable's origins, as emission left them, into indices of its own places,
/// so that it needs the graph no longer.
void describe_origins(const Graph& graph, const ir::Origins& origins, bytecode::Executable& executable);

}  // namespace hugrun::lower
