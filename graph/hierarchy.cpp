#include "hugrun/graph/hierarchy.hpp"

#include <algorithm>

namespace hugrun {

Hierarchy::Hierarchy(const Graph& graph)
    : graph_(&graph),
      entries_(graph.node_count()),
      first_child_(std::size_t{graph.node_count()} + 1),
      children_(graph.node_count() - 1) {
    // Nodes come after their parents and their earlier siblings, so three sweeps stand in for a walk.
    const std::uint32_t count = graph.node_count();
    for (std::uint32_t i = 1; i < count; ++i)
        entries_[i].position = first_child_[graph.parent({i}).index + 1]++;
    for (std::uint32_t i = 0; i < count; ++i) first_child_[i + 1] += first_child_[i];
    for (std::uint32_t i = count - 1; i > 0; --i) {
        const std::uint32_t parent = graph.parent({i}).index;
        entries_[parent].subtree_size += entries_[i].subtree_size;
        children_[first_child_[parent] + entries_[i].position] = {i};
    }
    for (std::uint32_t i = 0; i < count; ++i) {
        std::uint32_t next = entries_[i].preorder + 1;
        for (const Node child : children({i})) {
            entries_[child.index].preorder = next;
            next += entries_[child.index].subtree_size;
        }
    }
}

std::optional<Node> Hierarchy::search_children(Node ancestor, Node node) const {
    const std::uint32_t preorder = entries_[node.index].preorder;
    const Entry& top = entries_[ancestor.index];
    if (preorder <= top.preorder || preorder >= top.preorder + top.subtree_size) return std::nullopt;
    return *std::prev(std::ranges::upper_bound(children(ancestor), preorder, {},
                                               [&](Node child) { return entries_[child.index].preorder; }));
}

}  // namespace hugrun
