#pragma once

#include "graph/io/model.hpp"
#include "hugrun/graph/graph.hpp"

namespace hugrun {

/// Collects the ports that share link numbers within each scope of a model, and turns them into edges.
class LinkScopes {
  public:
    /// Makes room for about so many links of each direction, since a large table is slow to grow.
    explicit LinkScopes(std::size_t expected);

    /// Scopes nest, and ports are added to the innermost.
    void open() { starts_.push_back({inputs_.size(), outputs_.size()}); }
    /// The links go to the node's first ports, in order. Throws `Error` if it has too few.
    void add_inputs(const Graph& graph, Node node, std::span<const model::Id> links);
    void add_outputs(const Graph& graph, Node node, std::span<const model::Id> links);

    /// Makes the scope's edges. Throws `Error` for a link that joins several outputs to several inputs.
    void close(Graph& graph);

  private:
    template <class Port>
    struct End {
        model::Id link;
        Port port;
    };

    struct Start {
        std::size_t input;
        std::size_t output;
    };

    static std::size_t compact(std::span<End<InPort>> inputs, std::span<End<OutPort>> outputs);

    detail::Table<End<InPort>> inputs_;
    detail::Table<End<OutPort>> outputs_;
    std::vector<Start> starts_;
};

}  // namespace hugrun
