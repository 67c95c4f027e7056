#include <algorithm>
#include <set>

#include "extension/fail.hpp"
#include "graph/builder/checks.hpp"
#include "graph/diagnostics.hpp"

namespace hugrun {
namespace {

using building::copied;
using building::existing_op;
using building::with_outputs;

template <class Item>
std::vector<Item> joined(std::vector<Item> first, const std::vector<Item>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

void check_has_cases(const Type& sum) {
    if (sum.items().empty()) fail(Code::WrongChildren, "a conditional needs a sum with at least one variant");
}

/// That each linear value of a body is used, or is among the `outputs`.
void check_nothing_is_left(const Graph& graph, Node container, const Wires& outputs) {
    const std::set<Wire> returned(outputs.begin(), outputs.end());
    for (const Node node : graph.children(container)) {
        for (Wire wire{node, 0}; wire.offset < graph.op(node).signature().outputs().size(); ++wire.offset) {
            if (graph.type_of(wire).is_copyable() || !graph.targets(wire).empty() || returned.contains(wire))
                continue;
            fail(Code::LinearValueDropped, "the {} at {} is never used", to_string(graph.type_of(wire)),
                 describe(graph, wire));
        }
    }
}

}  // namespace

Wire Added::operator[](std::size_t index) const {
    if (index >= outputs.size())
        fail(Code::NoSuchPort, "node {} has {}, and no output {}", node.index,
             counted(outputs.size(), "value"), index);
    return outputs[index];
}

RegionBuilder RegionBuilder::function(Graph& graph, std::string name, Scheme scheme, Visibility visibility) {
    return ModuleBuilder(graph).function(std::move(name), std::move(scheme), visibility);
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

Wire RegionBuilder::input(std::size_t index) const {
    const std::size_t count = graph_->op(input_).signature().outputs().size();
    if (index >= count) {
        fail(Code::NoSuchPort, "the body of {} has {}, and no input {}", describe(*graph_, container_),
             counted(count, "input"), index);
    }
    return {input_, static_cast<std::uint32_t>(index)};
}

Term RegionBuilder::parameter(std::size_t index) const {
    const Node function = graph_->enclosing_function(container_).value_or(Graph::root());
    const std::vector<Term>& kinds = graph_->op(function).scheme().parameters;
    if (index >= kinds.size()) {
        fail(Code::InvalidVariable, "{} has {}, and no parameter {}", describe(*graph_, function),
             counted(kinds.size(), "parameter"), index);
    }
    return Term::variable(index, kinds[index]);
}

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

void RegionBuilder::check_wires(const Op& op, const Wires& inputs) const {
    const Row found = types_of(inputs);
    if (!std::ranges::equal(found, op.signature().inputs())) {
        fail(Code::TypeMismatch, "{} takes {}, found {}", to_string(op), to_string(op.signature().inputs()),
             to_string(found));
    }
    std::set<Wire> linear;
    for (const Wire wire : inputs) {
        const Type& type = graph_->type_of(wire);
        if (type.is_copyable()) {
            building::check_scope(*graph_, wire, container_);
            continue;
        }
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

Added RegionBuilder::add_checked(Op op, const Wires& inputs, std::optional<Node> static_source) {
    building::check_op(*graph_, container_, op);
    check_wires(op, inputs);
    const Node node = graph_->add_node(container_, std::move(op));
    connect(node, inputs);
    if (static_source)
        graph_->connect({*static_source, 0}, {node, static_cast<std::uint32_t>(inputs.size())});
    return with_outputs(*graph_, node);
}

Added RegionBuilder::add(Op op, const Wires& inputs) {
    if (op.kind() <= OpKind::Output) fail(Code::WrongParent, "{} cannot be added to a region", to_string(op));
    if (op.input_kind(static_cast<std::uint32_t>(op.signature().inputs().size())) == PortKind::Static) {
        fail(Code::UnconnectedInput, "{} needs a function or a constant: use call, load or load_function",
             to_string(op));
    }
    if (op.kind() == OpKind::Conditional) check_has_cases(op.signature().inputs()[0]);
    return add_checked(std::move(op), inputs);
}

Added RegionBuilder::add(std::string_view name, const Wires& inputs, std::vector<Term> arguments) {
    return add(graph_->registry().op(name, std::move(arguments)), inputs);
}

Node RegionBuilder::constant(Constant value) {
    Op op = Op::constant(std::move(value));
    building::check_op(*graph_, container_, op);
    return graph_->add_node(container_, std::move(op));
}

Wire RegionBuilder::load(Node constant) {
    const Op& op = existing_op(*graph_, constant);
    if (op.kind() != OpKind::Const)
        fail(Code::PortKindMismatch, "{} is not a constant", describe(*graph_, constant));
    const Node region = graph_->parent(constant);
    if (region != container_ && !building::child_towards(*graph_, region, container_)) {
        fail(Code::OutOfScope, "{} is in a region that does not enclose {}", describe(*graph_, constant),
             describe(*graph_, container_));
    }
    return add_checked(Op::load_constant(op.value().type()), {}, constant)[0];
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
    return add_checked(Op::call(scheme, std::move(arguments), std::move(signature)), inputs, function);
}

Wire RegionBuilder::load_function(Node function, std::vector<Term> arguments) {
    const Scheme& scheme = scheme_of(function);
    const Signature signature =
        graph_->registry().instantiate(graph_->op(function).name(), scheme, arguments);
    return add_checked(Op::load_function(scheme, std::move(arguments), signature), {}, function)[0];
}

Added RegionBuilder::call_indirect(Wire function, const Wires& inputs) {
    return add(Op::call_indirect(Signature(types_of({function})[0])), joined({function}, inputs));
}

void RegionBuilder::order(Node first, Node second) {
    for (const Node node : {first, second}) {
        existing_op(*graph_, node);
        if (graph_->parent(node) == container_) continue;
        fail(Code::OutOfScope, "{} is not in the body of {}; order edges join only siblings",
             describe(*graph_, node), describe(*graph_, container_));
    }
    building::check_dependency(*graph_, first, second);
    if (graph_->op(first).is_dataflow() && graph_->op(second).is_dataflow() && first != output_node() &&
        second != input_) {
        const Graph::Sources earlier = graph_->sources({second, graph_->input_count(second) - 1});
        if (std::ranges::find(earlier, first, &OutPort::node) != earlier.end()) return;
    }
    graph_->order(first, second);
}

RegionBuilder RegionBuilder::dfg(const Wires& inputs, Row outputs) {
    return {*graph_, add(Op::dfg({types_of(inputs), std::move(outputs)}), inputs).node};
}

std::vector<RegionBuilder> RegionBuilder::conditional(Wire sum, const Wires& others, Row outputs) {
    const Wires inputs = joined({sum}, others);
    Op op = Op::conditional({types_of(inputs), outputs});
    std::vector<Op> bodies;
    for (const Term& variant : graph_->type_of(sum).items()) {
        bodies.push_back(Op::case_({joined(copied(variant.items()), types_of(others)), outputs}));
        building::check_op(*graph_, container_, bodies.back());
    }
    const Node node = add(std::move(op), inputs).node;
    std::vector<RegionBuilder> cases;
    for (Op& body : bodies) cases.emplace_back(*graph_, graph_->add_node(node, std::move(body)));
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
    if (!graph_->op(output_node()).signature().inputs().empty() &&
        !graph_->sources({output_node(), 0}).empty()) {
        fail(Code::SeveralSources, "the body of {} is already finished", describe(*graph_, container_));
    }
    check_wires(graph_->op(output_node()), outputs);
    check_nothing_is_left(*graph_, container_, outputs);
    connect(output_node(), outputs);
    const bool is_case = graph_->op(container_).kind() == OpKind::Case;
    return with_outputs(*graph_, is_case ? graph_->parent(container_) : container_);
}

}  // namespace hugrun
