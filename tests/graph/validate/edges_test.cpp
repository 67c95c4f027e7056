#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

constexpr std::string_view kNot = "logic.Not";

/// Block 0 branches to 1 and 2, which both lead to 3, which leads back to 0 or out. Nothing leads to 4.
FlowSketch diamond(Graph& graph) {
    FlowSketch flow(graph, {2, 1, 1, 2, 1});
    flow.branch(0, 0, flow.blocks[1].node);
    flow.branch(0, 1, flow.blocks[2].node);
    for (const std::size_t from : {1, 2, 4}) flow.branch(from, 0, flow.blocks[3].node);
    flow.branch(3, 0, flow.blocks[0].node);
    flow.branch(3, 1, flow.exit);
    return flow;
}

}  // namespace

TEST_CASE("V20: value and static inputs are connected") {
    check_rule(Codes(3, Code::UnconnectedInput), [](Graph& graph, int fault) {
        const Sketch body(graph, {kBool}, {});
        body.add(kNot, fault == 1 ? Ports{} : Ports{body.in()});
        body.add(Op::load_constant(kBool),
                 fault == 2 ? Ports{} : Ports{body.add(Op::constant(Constant::boolean(true)))});
        body.add(Op::call({}, {}, {}), fault == 3 ? Ports{} : Ports{{declare(graph, {}), 0}});
    });
}

TEST_CASE("V21: value, constant and function inputs have one source") {
    check_rule(Codes(4, Code::SeveralSources), [](Graph& graph, int fault) {
        const Sketch body(graph, {kBool, kQubit}, {kQubit});
        const OutPort value = body.add(Op::constant(Constant::boolean(true)));
        const Ports sources = {body.in(), value, {declare(graph, {}), 0}, body.in(1)};
        body.finish({sources[3]});
        const Node users[] = {body.add(kNot, {sources[0]}).node,
                              body.add(Op::load_constant(kBool), {value}).node,
                              body.add(Op::call({}, {}, {}), {sources[2]}).node, body.output};
        if (fault) graph.connect(sources[fault - 1], {users[fault - 1], 0});
    });
}

TEST_CASE("V22: linear outputs are used, and copyable ones need not be") {
    check_rule(Codes(4, Code::LinearValueDropped), [](Graph& graph, int fault) {
        const Type types[] = {types::option({kInt}), kQubit, types::option({kQubit}), types::array(0, kInt),
                              Term::variable(0, Term::type_kind())};
        const Sketch body(graph, {types[fault]}, {}, {Term::type_kind()});
    });
}

TEST_CASE("V23: linear outputs are used only once") {
    check_rule({Code::LinearValueCopied}, [](Graph& graph, int fault) {
        const Type type = fault ? kQubit : kInt;
        const Sketch body(graph, {type}, {type, type});
        body.finish({body.in(), body.in()});
    });
}

TEST_CASE("V24: each branch has one successor") {
    check_rule(Codes(2, Code::SuccessorCount), [](Graph& graph, int fault) {
        const FlowSketch flow(graph, {2, 1});
        flow.branch(0, 0, flow.exit);
        flow.branch(1, 0, flow.exit);
        flow.blocks[1].add(kNot, {flow.blocks[0].add(Op::tag(kBool, 0))});
        if (fault != 1) flow.branch(0, 1, flow.blocks[1].node);
        if (fault == 2) flow.branch(0, 1, flow.exit);
    });
}

TEST_CASE("V25: the ends of an edge agree on its type") {
    check_rule(Codes(4, Code::TypeMismatch), [](Graph& graph, int fault) {
        const Sketch body(graph, {fault == 1 ? kInt : types::sum({{}, {}})}, {});
        body.add(kNot, {body.in()});
        body.add(Op::load_constant(kInt), {body.add(Op::constant(Constant::integer(1, fault == 2 ? 5 : 6)))});
        const Node callee = declare(graph, fault == 3 ? Row{kInt} : Row{},
                                    {Term::type_kind(fault == 4 ? Bound::Copyable : Bound::Linear)});
        body.add(Op::call({{}, {Term::type_kind()}}, {kInt}, {}), {{callee, 0}});
    });
}

TEST_CASE("V25: the ends of an edge agree on its kind") {
    check_rule(Codes(5, Code::PortKindMismatch), [](Graph& graph, int fault) {
        const Sketch body(graph, {kBool}, {});
        const OutPort value = body.add(Op::constant(Constant::boolean(true)));
        const OutPort function{declare(graph, {}), 0};
        const OutPort order = body.in(1);
        body.add(kNot, {fault == 1 ? value : fault == 2 ? order : body.in(), fault == 3 ? body.in() : order});
        body.add(Op::load_constant(kBool), {fault == 4 ? function : value});
        body.add(Op::call({}, {}, {}), {fault == 5 ? value : function});
    });
}

TEST_CASE("V26: dataflow regions are acyclic") {
    check_rule(Codes(3, Code::Cycle), [](Graph& graph, int fault) {
        const Sketch body(graph, {kBool}, {});
        const OutPort late = body.add(kNot);
        const OutPort early = body.add(kNot, {fault == 1 ? late : body.in()});
        graph.connect(early, {late.node, 0});
        if (fault == 2) graph.order(late.node, early.node);
        if (fault == 3) graph.order(late.node, late.node);
    });
}

TEST_CASE("V27: regions stay acyclic with the edges that enter their nodes") {
    check_rule(Codes(2, Code::Cycle), [](Graph& graph, int fault) {
        const Sketch body(graph, {kBool}, {});
        const Sketch outer = body.nest(Op::dfg({{}, {kBool}}));
        const OutPort result{outer.node, 0};
        const OutPort later = body.add(kNot, {fault == 1 ? result : body.in()});
        outer.finish({outer.add(Op::tag(kBool, 0))});
        outer.nest(Op::dfg({})).add(kNot, {fault == 2 ? result : later});
    });
}

TEST_CASE("V28: non-local value edges are copyable") {
    check_rule(Codes(2, Code::NonLocalLinearValue), [](Graph& graph, int fault) {
        const FlowSketch flow = diamond(graph);
        const Sketch& entry = flow.blocks[0];
        const Sketch user = fault == 2 ? flow.blocks[1] : entry.nest(Op::dfg({}));
        if (fault) user.add("tket.quantum.QFree", {entry.add("tket.quantum.QAlloc")});
        user.add(kNot, {entry.add(Op::tag(kBool, 0))});
    });
}

TEST_CASE("V29: order and control edges join siblings") {
    check_rule(Codes(3, Code::OutOfScope), [](Graph& graph, int fault) {
        const FlowSketch flow(graph, {1});
        const FlowSketch other = diamond(graph);
        flow.branch(0, 0, fault == 1 ? other.exit : flow.exit);
        const Sketch& body = other.blocks[0];
        const Sketch inner = body.nest(Op::dfg({}));
        graph.order(body.input, fault == 2 ? inner.output : fault == 3 ? other.blocks[1].output : inner.node);
    });
}

TEST_CASE("V30: a non-local edge comes from an enclosing region or another block") {
    check_rule(Codes(3, Code::OutOfScope), [](Graph& graph, int fault) {
        const Sketch body(graph, {kBool}, {});
        const Sketch other(graph, {kBool}, {});
        const Sketch middle = body.nest(Op::dfg({}));
        const Sketch inner = middle.nest(Op::dfg({}));
        inner.add(kNot, {fault == 1 ? other.in() : body.in()});
        (fault == 2 ? body : inner).add(kNot, {inner.add(Op::tag(kBool, 0))});
        inner.add(Op::load_constant(kBool),
                  {(fault == 3 ? other : body).add(Op::constant(Constant::boolean(true)))});
    });
}

TEST_CASE("V31: an edge between sibling regions needs a CFG") {
    check_rule({Code::OutOfScope}, [](Graph& graph, int fault) {
        const FlowSketch flow = diamond(graph);
        const Sketch first = fault ? flow.blocks[0].nest(Op::dfg({})) : flow.blocks[0];
        const Sketch second = fault ? flow.blocks[0].nest(Op::dfg({})) : flow.blocks[1];
        second.add(kNot, {first.add(Op::tag(kBool, 0))});
    });
}

TEST_CASE("V32: the source's block strictly dominates the target's") {
    check_rule(Codes(5, Code::NotDominated), [](Graph& graph, int fault) {
        const FlowSketch flow = diamond(graph);
        const std::pair<int, int> edges[] = {{0, 3}, {1, 3}, {1, 2}, {3, 0}, {0, 4}, {4, 3}};
        const OutPort value = flow.blocks[edges[fault].first].add(Op::tag(kBool, 0));
        flow.blocks[edges[fault].second].add(kNot, {value});
        flow.blocks[edges[fault].second].nest(Op::dfg({})).add(kNot, {value});
    });
}

TEST_CASE("V33: static edges never rely on dominance") {
    check_rule({Code::OutOfScope}, [](Graph& graph, int fault) {
        const FlowSketch flow = diamond(graph);
        const Node value =
            graph.add_node(fault ? flow.blocks[0].node : flow.cfg, Op::constant(Constant::boolean(true)));
        flow.blocks[1].add(Op::load_constant(kBool), {{value, 0}});
    });
}

TEST_CASE("recursion and a linear constant that is loaded twice are valid") {
    Graph graph;
    const Constant array = Constant::sequence(types::array(1, kInt), {Constant::integer(1)});
    const Sketch body(graph, {}, {array.type(), array.type()});
    const OutPort value = body.add(Op::constant(array));
    body.finish({body.add(Op::load_constant(array.type()), {value}),
                 body.add(Op::load_constant(array.type()), {value})});
    const Sketch looping(graph, {}, {});
    looping.add(Op::call({}, {}, {}), {{looping.node, 0}});
    CHECK(codes_of(validate(graph, Severity::Warning)).empty());
}

TEST_CASE("a repeated order edge is a warning") {
    Graph graph;
    const Sketch body(graph, {}, {});
    const Node tag = body.add(Op::tag(kBool, 0)).node;
    graph.order(body.input, tag);
    graph.order(body.input, body.output);
    graph.order(tag, body.output);
    CHECK(validate(graph, Severity::Warning).empty());
    graph.order(body.input, body.output);
    CHECK(only_fault(graph).code == Code::DuplicateOrderEdge);
    CHECK(validate(graph).empty());
}

}  // namespace hugrun::test
