#pragma once

#include "graph/diagnostics.hpp"
#include "hugrun/graph/hierarchy.hpp"

namespace hugrun {

/// What the checks of one graph share. No check assumes that another has passed.
class Validation {
  public:
    Validation(const Hierarchy& hierarchy, Severity least)
        : hierarchy(hierarchy),
          graph(hierarchy.graph()),
          diagnostics(graph, least),
          excused_(graph.node_count()) {}

    /// For a node whose types or place an error has put in doubt. Whatever else looks wrong at its ports
    /// would only repeat that error, and is not reported.
    void excuse(Node node) { excused_[node.index] = true; }
    bool is_excused(Node node) const { return excused_[node.index]; }

    const Hierarchy& hierarchy;
    const Graph& graph;
    Diagnostics diagnostics;

  private:
    std::vector<bool> excused_;
};

/// That every op, type, variable and constant is defined, and used as its definition says.
void check_ops(Validation& validation);

/// Which nodes may contain which, in what order and with what rows; the entry point; public names.
void check_structure(Validation& validation);

/// How often each port is connected, and the kinds, types, scopes and cycles of edges.
void check_edges(Validation& validation);

/// `validate`, for a caller that needs the hierarchy too. Definitions are checked only as the graph uses
/// them.
std::vector<Diagnostic> validate(const Hierarchy& hierarchy, Severity least = Severity::Error);

}  // namespace hugrun
