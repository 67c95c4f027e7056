#pragma once

#include "hugrun/graph/graph.hpp"

namespace hugrun {

/// An index of a graph's tree that answers questions of ancestry without walking it. The graph must outlive
/// the index and must not grow meanwhile.
class Hierarchy {
  public:
    explicit Hierarchy(const Graph& graph);

    const Graph& graph() const { return *graph_; }
    std::span<const Node> children(Node node) const {
        return {children_.data() + first_child_[node.index], children_.data() + first_child_[node.index + 1]};
    }
    /// Its place among its siblings.
    std::uint32_t position(Node node) const { return entries_[node.index].position; }
    /// The child of `ancestor` that is or encloses `node`; nothing if `node` is not below `ancestor`.
    std::optional<Node> child_towards(Node ancestor, Node node) const {
        if (graph_->parent(node) == ancestor && node != ancestor) return node;
        return search_children(ancestor, node);
    }

    /// The children of a dataflow container in an order that respects every edge, non-local ones too, and
    /// otherwise follows the file. Nodes on or after a cycle are missing.
    std::vector<Node> schedule(Node container) const;
    /// One cycle, in order, from each group of a container's children that all wait for each other.
    std::vector<std::vector<Node>> find_cycles(Node container) const;
    /// The blocks of a CFG that its entry reaches, each after those that dominate it.
    std::vector<Node> reachable_blocks(Node cfg) const;

  private:
    struct Entry {
        std::uint32_t position = 0;
        std::uint32_t preorder = 0;
        std::uint32_t subtree_size = 1;
    };

    std::optional<Node> search_children(Node ancestor, Node node) const;

    const Graph* graph_;
    detail::Table<Entry> entries_;
    detail::Table<std::uint32_t> first_child_;
    detail::Table<Node> children_;
};

/// Which blocks of one CFG lie on every path from its entry to which others.
class Dominance {
  public:
    Dominance(const Hierarchy& hierarchy, Node cfg);

    bool is_reachable(Node block) const { return subtrees_[hierarchy_->position(block)].size > 0; }
    /// False if either block is unreachable.
    bool strictly_dominates(Node block, Node other) const;

  private:
    struct Interval {
        std::uint32_t begin = 0;
        std::uint32_t size = 0;
    };

    const Hierarchy* hierarchy_;
    std::vector<Interval> subtrees_;  // In the dominator tree, by position.
};

}  // namespace hugrun
