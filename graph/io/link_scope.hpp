#pragma once

#include "graph/io/model.hpp"
#include "hugrun/graph/graph.hpp"

namespace hugrun {

/// Collects the ports that share link numbers within one scope of a model, and turns them into edges.
class LinkScope {
  public:
    /// The links go to the node's first ports, in order. Throws `Error` if it has too few.
    void add_inputs(const Graph& graph, Node node, std::span<const model::Id> links);
    void add_outputs(const Graph& graph, Node node, std::span<const model::Id> links);

    /// Throws `Error` for a link that joins several outputs to several inputs.
    void connect(Graph& graph);

  private:
    template <class Port>
    struct End {
        model::Id link;
        Port port;
    };

    std::size_t compact();

    detail::Table<End<InPort>> inputs_;
    detail::Table<End<OutPort>> outputs_;
};

}  // namespace hugrun
