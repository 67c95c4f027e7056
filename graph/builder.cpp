#include "hugrun/graph/builder.hpp"

#include <algorithm>
#include <set>

#include "extension/fail.hpp"
#include "graph/diagnostics.hpp"

namespace hugrun {
namespace {

Row copied(std::span<const Type> types) { return {types.begin(), types.end()}; }

template <class Item>
std::vector<Item> joined(std::vector<Item> first, const std::vector<Item>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Added with_outputs(const Graph& graph, Node node) {
    Added added{node, {}};
    const std::size_t count = graph.op(node).signature().outputs().size();
    for (std::uint32_t i = 0; i < count; ++i) added.outputs.push_back({node, i});
    return added;
}

const Op& existing_op(const Graph& graph, Node node) {
    if (node.index >= graph.node_count()) fail(Code::MalformedModel, "there is no node {}", node.index);
    return graph.op(node);
}

}  // namespace

RegionBuilder RegionBuilder::function(Graph& graph, std::string name, Scheme scheme, Visibility visibility) {
    return {graph,
            graph.add_node(Graph::root(), Op::function(std::move(name), std::move(scheme), visibility))};
}

RegionBuilder::RegionBuilder(Graph& graph, Node container) : graph_(&graph), container_(container) {
    if (!existing_op(graph, container).has_dataflow_body() || !graph.children(container).empty()) {
        fail(Code::WrongChildren, "{} cannot be given a body", describe(graph, container));
    }
    const Signature& body = graph.op(container).scheme().body;
    input_ = graph.add_node(container, Op::input(copied(body.inputs())));
    graph.add_node(container, Op::output(copied(body.outputs())));
}

Wires RegionBuilder::inputs() const { return with_outputs(*graph_, input_).outputs; }

Row RegionBuilder::types_of(const Wires& wires) const {
    Row row;
    for (const Wire wire : wires) {
        if (wire.offset >= existing_op(*graph_, wire.node).signature().outputs().size()) {
            fail(Code::NoSuchPort, "{} is not a value", describe(*graph_, wire));
        }
        row.push_back(graph_->type_of(wire));
    }
    return row;
}

void RegionBuilder::check(const Op& op, const Wires& inputs) const {
    const Row found = types_of(inputs);
    if (!std::ranges::equal(found, op.signature().inputs())) {
        fail(Code::TypeMismatch, "{} takes {}, found {}", to_string(op), to_string(op.signature().inputs()),
             to_string(found));
    }
    std::set<Wire> linear;
    for (const Wire wire : inputs) {
        const Type& type = graph_->type_of(wire);
        if (type.is_copyable()) continue;
        if (!linear.insert(wire).second || !graph_->targets(wire).empty()) {
            fail(Code::LinearValueCopied, "the {} at {} is already used", to_string(type),
                 describe(*graph_, wire));
        }
        if (graph_->parent(wire.node) != container_) {
            fail(Code::NonLocalLinearValue, "the {} at {} is linear and in another region", to_string(type),
                 describe(*graph_, wire));
        }
    }
}

void RegionBuilder::connect(Node node, const Wires& inputs) {
    for (std::uint32_t i = 0; i < inputs.size(); ++i) graph_->connect(inputs[i], {node, i});
}

Added RegionBuilder::add(Op op, const Wires& inputs) {
    if (op.kind() <= OpKind::Output) fail(Code::WrongParent, "{} cannot be added to a region", to_string(op));
    check(op, inputs);
    const Node node = graph_->add_node(container_, std::move(op));
    connect(node, inputs);
    return with_outputs(*graph_, node);
}

Added RegionBuilder::add(std::string_view name, const Wires& inputs, std::vector<Term> arguments) {
    return add(graph_->registry().op(name, std::move(arguments)), inputs);
}

Wire RegionBuilder::load(Constant value) {
    const Added load = add(Op::load_constant(value.type()));
    graph_->connect({graph_->add_node(container_, Op::constant(std::move(value))), 0}, {load.node, 0});
    return load[0];
}

Wire RegionBuilder::tag(const Type& sum, std::uint64_t variant, const Wires& fields) {
    return add(Op::tag(sum, variant), fields)[0];
}

const Scheme& RegionBuilder::scheme_of(Node function) const {
    const Op& op = existing_op(*graph_, function);
    if (op.kind() != OpKind::FuncDefn && op.kind() != OpKind::FuncDecl) {
        fail(Code::PortKindMismatch, "{} is not a function", describe(*graph_, function));
    }
    return op.scheme();
}

Added RegionBuilder::call(Node function, const Wires& inputs, std::vector<Term> arguments) {
    const Scheme& scheme = scheme_of(function);
    Signature signature = graph_->registry().instantiate(graph_->op(function).name(), scheme, arguments);
    Added added = add(Op::call(scheme, std::move(arguments), std::move(signature)), inputs);
    graph_->connect({function, 0}, {added.node, static_cast<std::uint32_t>(inputs.size())});
    return added;
}

Wire RegionBuilder::load_function(Node function, std::vector<Term> arguments) {
    const Scheme& scheme = scheme_of(function);
    const Signature signature =
        graph_->registry().instantiate(graph_->op(function).name(), scheme, arguments);
    const Added load = add(Op::load_function(scheme, std::move(arguments), signature));
    graph_->connect({function, 0}, {load.node, 0});
    return load[0];
}

Added RegionBuilder::call_indirect(Wire function, const Wires& inputs) {
    return add(Op::call_indirect(Signature(types_of({function})[0])), joined({function}, inputs));
}

RegionBuilder RegionBuilder::dfg(const Wires& inputs, Row outputs) {
    return {*graph_, add(Op::dfg({types_of(inputs), std::move(outputs)}), inputs).node};
}

std::vector<RegionBuilder> RegionBuilder::conditional(Wire sum, const Wires& others, Row outputs) {
    const Wires inputs = joined({sum}, others);
    const Node node = add(Op::conditional({types_of(inputs), outputs}), inputs).node;
    std::vector<RegionBuilder> cases;
    for (const Term& variant : graph_->type_of(sum).items()) {
        const Signature body(joined(copied(variant.items()), types_of(others)), outputs);
        cases.emplace_back(*graph_, graph_->add_node(node, Op::case_(body)));
    }
    return cases;
}

RegionBuilder RegionBuilder::tail_loop(const Wires& carried, const Wires& rest, Row results) {
    const Type sum = types::sum({types_of(carried), std::move(results)});
    return {*graph_, add(Op::tail_loop(sum, types_of(rest)), joined(carried, rest)).node};
}

CfgBuilder RegionBuilder::cfg(const Wires& inputs, Row outputs) {
    return {*graph_, add(Op::cfg({types_of(inputs), std::move(outputs)}), inputs).node};
}

Added RegionBuilder::finish(const Wires& outputs) {
    check(graph_->op(output_node()), outputs);
    connect(output_node(), outputs);
    const bool is_case = graph_->op(container_).kind() == OpKind::Case;
    return with_outputs(*graph_, is_case ? graph_->parent(container_) : container_);
}

RegionBuilder CfgBuilder::block(Row inputs, std::vector<Row> variants, Row others) {
    const Signature& signature = graph_->op(cfg_).signature();
    const bool is_entry = graph_->children(cfg_).empty();
    if (is_entry && !std::ranges::equal(inputs, signature.inputs())) {
        fail(Code::RowMismatch, "the entry block must take {}, found {}", to_string(signature.inputs()),
             to_string(inputs));
    }
    others.insert(others.begin(), types::sum(std::move(variants)));
    const Node block = graph_->add_node(cfg_, Op::block({std::move(inputs), std::move(others)}));
    if (is_entry) graph_->add_node(cfg_, Op::exit_block(copied(signature.outputs())));
    return {*graph_, block};
}

Node CfgBuilder::exit() const {
    if (graph_->children(cfg_).empty()) fail(Code::WrongChildren, "add the entry block first");
    return *++graph_->children(cfg_).begin();
}

void CfgBuilder::branch(Node block, std::uint32_t variant, Node successor) {
    const Op& from = existing_op(*graph_, block);
    const Op& to = existing_op(*graph_, successor);
    if (from.kind() != OpKind::Block || graph_->parent(block) != cfg_ || graph_->parent(successor) != cfg_) {
        fail(Code::OutOfScope, "a branch joins two blocks of one CFG");
    }
    if (variant >= from.output_count() || !graph_->targets({block, variant}).empty()) {
        fail(Code::SuccessorCount, "{} has no free branch {}", describe(*graph_, block), variant);
    }
    const Row given = from.successor_row(variant);
    if (!std::ranges::equal(given, to.scheme().body.inputs())) {
        fail(Code::TypeMismatch, "{} takes {}, found {}", describe(*graph_, successor),
             to_string(to.scheme().body.inputs()), to_string(given));
    }
    graph_->connect({block, variant}, {successor, 0});
}

Added CfgBuilder::finish() const { return with_outputs(*graph_, cfg_); }

}  // namespace hugrun
