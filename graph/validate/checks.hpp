#pragma once

#include "graph/diagnostics.hpp"
#include "hugrun/graph/hierarchy.hpp"

namespace hugrun {

// Each check stands alone: none assumes that another has passed.

/// Which nodes may contain which, in what order and with what rows; the entry point; public names.
void check_structure(const Hierarchy& hierarchy, Diagnostics& diagnostics);

/// That every op and type is defined, and used as its definition says.
void check_ops(const Graph& graph, Diagnostics& diagnostics);

/// How often each port is connected, and the kinds, types, scopes and cycles of edges.
void check_edges(const Hierarchy& hierarchy, Diagnostics& diagnostics);

/// `validate`, for a caller that needs the hierarchy too.
std::vector<Diagnostic> validate(const Hierarchy& hierarchy);

}  // namespace hugrun
