#include "extension/fail.hpp"
#include "graph/builder/checks.hpp"
#include "graph/diagnostics.hpp"

namespace hugrun {
namespace {

void check_public_name(const Graph& graph, const Op& op) {
    for (const Node node : graph.children(Graph::root())) {
        const Op& other = graph.op(node);
        if (other.visibility() != Visibility::Public || other.name() != op.name()) continue;
        if (op.kind() == OpKind::FuncDecl && other.kind() == OpKind::FuncDecl &&
            op.scheme() == other.scheme())
            return;
        fail(Code::DuplicateName, "{} already has the public name {}", describe(graph, node),
             printable(op.name()));
    }
}

}  // namespace

Node ModuleBuilder::add(Op op) {
    building::check_op(*graph_, Graph::root(), op);
    if (op.visibility() == Visibility::Public) check_public_name(*graph_, op);
    return graph_->add_node(Graph::root(), std::move(op));
}

RegionBuilder ModuleBuilder::function(std::string name, Scheme scheme, Visibility visibility) {
    return {*graph_, add(Op::function(std::move(name), std::move(scheme), visibility))};
}

Node ModuleBuilder::declare(std::string name, Scheme scheme, Visibility visibility) {
    return add(Op::declaration(std::move(name), std::move(scheme), visibility));
}

Node ModuleBuilder::alias(std::string name, Type definition) {
    return add(Op::alias(std::move(name), std::move(definition)));
}
Node ModuleBuilder::declare_alias(std::string name, Bound bound) {
    return add(Op::alias_declaration(std::move(name), bound));
}
Node ModuleBuilder::constant(Constant value) { return add(Op::constant(std::move(value))); }

void ModuleBuilder::set_entry_point(Node node) {
    if (!building::existing_op(*graph_, node).is_container()) {
        fail(Code::InvalidEntryPoint, "{} has no body, and cannot be the entry point",
             describe(*graph_, node));
    }
    graph_->set_entry_point(node);
}

}  // namespace hugrun
