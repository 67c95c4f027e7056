#pragma once

#include <unordered_map>

#include "graph/io/model_builder.hpp"
#include "hugrun/graph/graph.hpp"

namespace hugrun {

/// Turns a graph's value and control edges into link numbers, which each function's body counts afresh.
class LinkExporter {
  public:
    LinkExporter(const Graph& graph, model::Builder& builder);

    /// The function whose body holds the node, or else the root.
    Node scope_of(Node node) const { return scopes_[node.index]; }
    /// The links and ports that a scope has numbered so far.
    model::Region::Scope counts(Node scope) { return counts_[scope.index]; }

    /// These throw `Error` for edges that no link can stand for.
    model::Ids inputs(Node node);
    model::Ids outputs(Node node);

  private:
    model::Id link(Node node, std::uint32_t owner);
    /// Of the ports that share a link, the index of the one that is alone on its side.
    std::uint32_t owner(InPort port) const;
    std::uint32_t owner(OutPort port) const;

    const Graph& graph_;
    model::Builder& builder_;
    std::vector<Node> scopes_;
    std::vector<model::Id> links_;  // By owner.
    std::unordered_map<std::uint32_t, model::Region::Scope> counts_;
    std::vector<model::Id> run_;
};

}  // namespace hugrun
