#pragma once

#include "hugrun/graph/hierarchy.hpp"

namespace hugrun {

/// A valid graph that may take the place of an op.
struct OpLowering {
    Graph graph;
    /// A function, or a container that takes no values from outside. If it is generic, it has the op's
    /// scheme.
    Node entry;
};

/// Reads one of `op.lowerings`, with these definitions beside those that it carries. Throws `Error` if it is
/// malformed or invalid, has more than so many nodes, or can never have the op's signature.
OpLowering read_lowering(std::string_view stored, const OpDef& op, const Registry& registry,
                         std::uint64_t most_nodes);

/// What a function or a container takes and gives.
Scheme scheme_of(const Op& entry);

/// A nested node runs alone only if nothing in it takes a value from outside.
bool is_self_contained(const Hierarchy& hierarchy, Node container);

}  // namespace hugrun
