#include "graph/builder/checks.hpp"

#include <algorithm>
#include <set>

#include "extension/fail.hpp"
#include "graph/validate/checks.hpp"

namespace hugrun::building {

const Op& existing_op(const Graph& graph, Node node) {
    if (node.index >= graph.node_count()) fail(Code::MalformedModel, "there is no node {}", node.index);
    return graph.op(node);
}

Added with_outputs(const Graph& graph, Node node) {
    Added added{node, {}};
    const std::size_t count = graph.op(node).signature().outputs().size();
    for (std::uint32_t i = 0; i < count; ++i) added.outputs.push_back({node, i});
    return added;
}

std::optional<Node> child_towards(const Graph& graph, Node ancestor, Node node) {
    for (; node > ancestor; node = graph.parent(node)) {
        if (graph.parent(node) == ancestor) return node;
    }
    return std::nullopt;
}

/// The validator judges the op alone in a scratch graph, so that the two can never disagree.
void check_op(const Graph& graph, Node parent, const Op& op) {
    Graph scratch(std::shared_ptr<const Registry>(std::shared_ptr<void>(), &graph.registry()));
    for (const Requirement& requirement : graph.requirements()) scratch.require(requirement);
    const bool has_variables = op.signature().type().has_variables() ||
                               op.scheme().body.type().has_variables() ||
                               std::ranges::any_of(op.arguments(), &Term::has_variables) ||
                               (op.value() && op.value().type().has_variables());
    Node holder = Graph::root();
    if (const std::optional<Node> function =
            has_variables ? graph.enclosing_function(parent) : std::nullopt) {
        holder = scratch.add_node(holder,
                                  Op::function("", {Signature(), graph.op(*function).scheme().parameters}));
    }
    const Node node = scratch.add_node(holder, op);

    const Hierarchy hierarchy(scratch);
    Validation validation(hierarchy, Severity::Error);
    check_ops(validation);
    for (const Diagnostic& fault : validation.diagnostics.take()) {
        if (node_of(fault.where) == node) fail(fault.code, "{}: {}", to_string(op), fault.message);
    }
}

/// Searches forwards from `second`, which is usually the newer node and so has little after it.
void check_dependency(const Graph& graph, Node first, Node second) {
    const Node region = graph.parent(first);
    std::set<Node> seen{second};
    for (std::vector<Node> waiting{second}; !waiting.empty();) {
        const Node node = waiting.back();
        waiting.pop_back();
        if (node == first) {
            fail(Code::Cycle, "{} cannot wait for {}, which would then wait for itself",
                 describe(graph, second), describe(graph, first));
        }
        for (OutPort port{node, 0}; port.offset < graph.output_count(node); ++port.offset) {
            for (const InPort target : graph.targets(port)) {
                const std::optional<Node> next = child_towards(graph, region, target.node);
                if (next && seen.insert(*next).second) waiting.push_back(*next);
            }
        }
    }
}

void check_scope(const Graph& graph, Wire wire, Node container) {
    const Node region = graph.parent(wire.node);
    if (region == container) return;
    if (const std::optional<Node> sibling = child_towards(graph, region, container))
        return check_dependency(graph, wire.node, *sibling);
    if (graph.op(region).kind() == OpKind::Block && child_towards(graph, graph.parent(region), container))
        return;
    fail(Code::OutOfScope, "{} is in a region that does not enclose {}", describe(graph, wire),
         describe(graph, container));
}

}  // namespace hugrun::building
