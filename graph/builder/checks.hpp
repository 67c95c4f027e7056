#pragma once

#include "hugrun/graph/builder.hpp"

/// What the builders ask of a graph that is still growing. A check that fails throws `Error`.
namespace hugrun::building {

const Op& existing_op(const Graph& graph, Node node);
Added with_outputs(const Graph& graph, Node node);
inline Row copied(std::span<const Type> types) { return {types.begin(), types.end()}; }

/// The child of `ancestor` that is or encloses `node`, if any. Takes time in proportion to the depth.
std::optional<Node> child_towards(const Graph& graph, Node ancestor, Node node);

/// That the op's types, variables, constant and definition would be valid in a child of `parent`.
void check_op(const Graph& graph, Node parent, const Op& op);

/// That `second` can be made to wait for its sibling `first`, without closing a cycle.
void check_dependency(const Graph& graph, Node first, Node second);

/// That a node in the body of `container` may take a copyable value from `wire`. Dominance is not checked.
void check_scope(const Graph& graph, Wire wire, Node container);

}  // namespace hugrun::building
