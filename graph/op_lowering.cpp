#include "graph/op_lowering.hpp"

#include "extension/base64.hpp"
#include "extension/fail.hpp"
#include "graph/validate/checks.hpp"
#include "hugrun/graph/package.hpp"

namespace hugrun {
namespace {

/// Upstream stored legacy JSON at first, then a text envelope, and now any envelope in base64.
Package read_stored(std::string_view stored, const ReadOptions& options) {
    if (stored.starts_with('{') || stored.starts_with("HUGR")) return read_package(stored, options);
    const std::optional<std::string> envelope = decode_base64(stored);
    if (!envelope) fail(Code::CorruptPayload, "expected an envelope in base64");
    return read_package(*envelope, options);
}

Node find_entry(const Hierarchy& hierarchy) {
    const Graph& graph = hierarchy.graph();
    Node entry = graph.entry_point();
    if (entry == Graph::root()) {
        const std::vector<Node> found = graph.find_functions("main");
        if (found.size() != 1)
            fail(Code::InvalidEntryPoint, "it marks no entry point, and has no function main");
        entry = found[0];
    }
    if (graph.op(entry).kind() == OpKind::FuncDefn) return entry;
    if (!graph.op(entry).is_dataflow() || !is_self_contained(hierarchy, entry) ||
        !graph.op(graph.enclosing_function(entry).value()).scheme().parameters.empty()) {
        fail(Code::InvalidEntryPoint, "its entry point, {}, cannot run alone", describe(graph, entry));
    }
    return entry;
}

}  // namespace

OpLowering read_lowering(std::string_view stored, const OpDef& op, const Registry& registry,
                         std::uint64_t most_nodes) try {
    Package package = read_stored(stored, {registry, {.nodes = most_nodes}, true});
    const Hierarchy hierarchy(package.modules[0]);
    if (const std::vector<Diagnostic> faults = validate(hierarchy); !faults.empty())
        fail(faults[0].code, "{}, at {}", faults[0].message, faults[0].location);
    const Node entry = find_entry(hierarchy);
    const Scheme scheme = scheme_of(package.modules[0].op(entry));
    // One that is not generic may serve some uses of an op that is.
    const bool is_fixed = op.scheme && !op.needs_hook && !op.scheme->body.type().has_variables();
    if (scheme.parameters.empty() ? is_fixed && scheme.body != op.scheme->body
                                  : op.needs_hook || scheme != op.scheme) {
        fail(Code::SignatureMismatch, "it is {}, but the op is {}", to_string(scheme),
             op.scheme ? to_string(*op.scheme) : "computed");
    }
    return {std::move(package.modules[0]), entry};
} catch (const Error& error) {
    fail(Code::InvalidDefinition, "the lowering is faulty: {}", error.what());
}

Scheme scheme_of(const Op& entry) {
    return entry.kind() == OpKind::FuncDefn ? entry.scheme() : Scheme(entry.signature());
}

bool is_self_contained(const Hierarchy& hierarchy, Node container) {
    const Graph& graph = hierarchy.graph();
    for (Node node{container.index + 1}; node.index < graph.node_count(); ++node.index) {
        if (!hierarchy.child_towards(container, node)) continue;
        for (std::uint32_t i = 0; i < graph.op(node).signature().inputs().size(); ++i) {
            if (!hierarchy.child_towards(container, graph.sources({node, i}).front().node)) return false;
        }
    }
    return true;
}

}  // namespace hugrun
