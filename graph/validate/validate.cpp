#include "hugrun/graph/validate.hpp"

#include "graph/validate/checks.hpp"

namespace hugrun {

std::vector<Diagnostic> validate(const Hierarchy& hierarchy) {
    Diagnostics diagnostics(hierarchy.graph());
    check_ops(hierarchy.graph(), diagnostics);
    check_structure(hierarchy, diagnostics);
    check_edges(hierarchy, diagnostics);
    return diagnostics.take();
}

std::vector<Diagnostic> validate(const Graph& graph) { return validate(Hierarchy(graph)); }

}  // namespace hugrun
