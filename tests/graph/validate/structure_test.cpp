#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

const Op kTrue = Op::constant(Constant::boolean(true));

/// A conditional on the function's first input, without cases.
Node add_conditional(Graph& graph, const Row& inputs, const Row& outputs) {
    const Sketch body(graph, inputs, {});
    Ports ports;
    for (std::uint32_t i = 0; i < inputs.size(); ++i) ports.push_back(body.in(i));
    return body.add(Op::conditional({inputs, outputs}), ports).node;
}

Sketch add_case(Graph& graph, Node conditional, Row inputs = {}, Row outputs = {}) {
    return {graph, graph.add_node(conditional, Op::case_({std::move(inputs), std::move(outputs)}))};
}

/// A CFG from bool to bool, whose one block takes `entry` and hands a bool to an exit that takes `exit`.
void add_one_block_cfg(Graph& graph, const Row& entry, const Row& exit) {
    const Sketch body(graph, {kBool}, {});
    const Node cfg = body.add(Op::cfg({{kBool}, {kBool}}), {body.in()}).node;
    const Node block = graph.add_node(cfg, Op::block({entry, {types::unit_sum(1), kBool}}));
    graph.connect({block, 0}, {graph.add_node(cfg, Op::exit_block(exit)), 0});
    const Sketch inner(graph, block);
    inner.finish({inner.add(Op::tag(types::unit_sum(1), 0)), inner.load(Constant::boolean(true))});
}

}  // namespace

TEST_CASE("V1: only the root lacks a parent, and only it is a module") {
    check_rule({Code::WrongParent},
               [](Graph& graph, int fault) { graph.add_node(Graph::root(), fault ? Op::module() : kTrue); });
    CHECK(error_of([] { Graph().add_node({1}, kTrue); }).code() == Code::MalformedModel);
}

TEST_CASE("V2: a module holds functions, aliases and constants") {
    check_rule(Codes(3, Code::WrongParent), [](Graph& graph, int fault) {
        const Sketch function(graph, {}, {});
        declare(graph, {});
        graph.add_node(Graph::root(), Op::alias("flag", kBool));
        graph.add_node(Graph::root(), Op::alias_declaration("opaque", Bound::Linear));
        const Op ops[] = {kTrue, graph.registry().op("tket.quantum.H"), Op::input({kQubit}),
                          Op::exit_block({})};
        graph.add_node(Graph::root(), ops[fault]);
    });
}

TEST_CASE("V3: a dataflow region holds dataflow ops and constants") {
    check_rule(Codes(6, Code::WrongParent), [](Graph& graph, int fault) {
        const Op ops[] = {Op::dfg({}),
                          Op::function("inner", {}),
                          Op::case_({}),
                          Op::declaration("g", {}),
                          Op::alias("flag", kBool),
                          Op::exit_block({}),
                          Op::alias_declaration("a", Bound::Copyable)};
        const Sketch body(graph, {}, {});
        body.add(kTrue);
        ops[fault].has_dataflow_body() ? void(body.nest(ops[fault])) : void(body.add(ops[fault]));
    });
}

TEST_CASE("V4: a conditional holds cases") {
    check_rule({Code::WrongParent, Code::WrongParent}, [](Graph& graph, int fault) {
        const Node conditional = add_conditional(graph, {kBool}, {});
        add_case(graph, conditional);
        if (fault) graph.add_node(conditional, fault == 1 ? kTrue : Op::tag(kBool, 0));
        add_case(graph, conditional);
    });
}

TEST_CASE("V5: a CFG holds blocks and constants") {
    check_rule({Code::WrongParent}, [](Graph& graph, int fault) {
        const FlowSketch flow(graph, {1});
        flow.branch(0, 0, flow.exit);
        const Node child = graph.add_node(flow.cfg, fault ? Op::tag(kBool, 0) : kTrue);
        flow.blocks[0].add(Op::load_constant(kBool), {{child, 0}});
    });
}

TEST_CASE("V6: only containers have children") {
    check_rule(Codes(3, Code::WrongParent), [](Graph& graph, int fault) {
        const Sketch body(graph, {}, {});
        const Node parents[] = {body.node, body.add(Op::tag(kBool, 0)).node, body.input, declare(graph, {})};
        graph.add_node(parents[fault], kTrue);
        graph.add_node(parents[fault], kTrue);
    });
}

TEST_CASE("V7: containers other than the module have children") {
    check_rule(Codes(5, Code::WrongChildren), [](Graph& graph, int fault) {
        if (fault == 1) graph.add_node(Graph::root(), Op::function("f", {}));
        if (fault == 2) Sketch(graph, {}, {}).add(Op::dfg({}));
        if (fault == 3) Sketch(graph, {}, {}).add(Op::cfg({}));
        if (fault == 4) add_conditional(graph, {kBool}, {});
        if (fault == 5) add_conditional(graph, {types::unit_sum(0)}, {});
    });
}

TEST_CASE("V8: a dataflow region begins with Input and Output") {
    check_rule(Codes(4, Code::WrongChildren), [](Graph& graph, int fault) {
        const Op input = Op::input({});
        const Op output = Op::output({});
        const std::vector<Op> children[] = {
            {input, output}, {output, input}, {input}, {output}, {input, kTrue, output}};
        const Node function = graph.add_node(Graph::root(), Op::function("f", {}));
        for (const Op& child : children[fault]) graph.add_node(function, child);
    });
}

TEST_CASE("V9: no further Input or Output follows") {
    check_rule(Codes(2, Code::WrongChildren), [](Graph& graph, int fault) {
        const Op ops[] = {kTrue, Op::input({kQubit}), Op::output({kQubit})};
        Sketch(graph, {}, {}).add(ops[fault]);
    });
}

TEST_CASE("V10: Input has the container's inputs") {
    check_rule(Codes(3, Code::RowMismatch), [](Graph& graph, int fault) {
        const Row rows[] = {{kBool, kInt}, {kInt, kBool}, {kBool}, {kBool, kInt, kQubit}};
        const Node function = graph.add_node(Graph::root(), Op::function("f", Signature(rows[0], {kBool})));
        const Node input = graph.add_node(function, Op::input(rows[fault]));
        graph.connect({input, 0}, {graph.add_node(function, Op::output({kBool})), 0});
    });
}

TEST_CASE("V11: Output has the container's outputs, a loop's sum first") {
    check_rule(Codes(2, Code::RowMismatch), [](Graph& graph, int fault) {
        const Sketch body(graph, {kInt}, {});
        const Node loop = body.add(Op::tail_loop(kBool, {kInt}), {body.in()}).node;
        const Row rows[] = {{kBool, kInt}, {kInt, kBool}, {kBool, kInt, kInt}};
        const Node input = graph.add_node(loop, Op::input({kInt}));
        const Node output = graph.add_node(loop, Op::output(rows[fault]));
        graph.connect({graph.add_node(loop, Op::tag(kBool, 1)), 0}, {output, 0});
        graph.connect({input, 0}, {output, 1});
    });
}

TEST_CASE("V12: a conditional has one case per variant") {
    check_rule(Codes(2, Code::WrongChildren), [](Graph& graph, int fault) {
        const Node conditional = add_conditional(graph, {types::unit_sum(3)}, {});
        for (int i = 0; i < std::array{3, 2, 4}[fault]; ++i) add_case(graph, conditional);
    });
}

TEST_CASE("V13: a case takes its variant and the shared inputs, and gives the outputs") {
    check_rule(Codes(4, Code::RowMismatch), [](Graph& graph, int fault) {
        const Node conditional =
            add_conditional(graph, {types::option({kInt}), kBool}, {fault == 4 ? kInt : kBool});
        const Sketch none = add_case(graph, conditional, {kBool}, {kBool});
        none.finish({none.in()});
        const Row inputs = fault == 1 ? Row{kBool, kInt} : fault == 2 ? Row{kInt} : Row{kInt, kBool};
        const Constant result = fault == 3 ? Constant::integer(1) : Constant::boolean(true);
        const Sketch some = add_case(graph, conditional, inputs, {result.type()});
        some.finish({some.load(result)});
    });
}

TEST_CASE("V14: a CFG begins with a block and the exit") {
    check_rule(Codes(3, Code::WrongChildren), [](Graph& graph, int fault) {
        const Node cfg = Sketch(graph, {}, {}).add(Op::cfg({})).node;
        if (fault == 1) graph.add_node(cfg, Op::exit_block({}));
        const Node block = graph.add_node(cfg, Op::block({{}, {types::unit_sum(1)}}));
        if (fault == 2) graph.add_node(cfg, kTrue);
        if (fault == 0 || fault == 2) graph.add_node(cfg, Op::exit_block({}));
        const Sketch body(graph, block);
        body.finish({body.add(Op::tag(types::unit_sum(1), 0))});
        graph.connect({block, 0}, {block, 0});
    });
}

TEST_CASE("V15: a CFG has one exit") {
    check_rule({Code::WrongChildren}, [](Graph& graph, int fault) {
        const FlowSketch flow(graph, {1});
        flow.branch(0, 0, fault ? graph.add_node(flow.cfg, Op::exit_block({})) : flow.exit);
    });
}

TEST_CASE("V16: the entry block takes the CFG's inputs") {
    check_rule(Codes(2, Code::RowMismatch), [](Graph& graph, int fault) {
        add_one_block_cfg(graph, std::vector<Row>{{kBool}, {kInt}, {}}[fault], {kBool});
    });
}

TEST_CASE("V17: the exit takes the CFG's outputs") {
    check_rule(Codes(2, Code::RowMismatch), [](Graph& graph, int fault) {
        add_one_block_cfg(graph, {kBool}, std::vector<Row>{{kBool}, {kInt}, {}}[fault]);
    });
}

TEST_CASE("V18: a successor takes its variant and the block's other outputs") {
    check_rule(Codes(3, Code::TypeMismatch), [](Graph& graph, int fault) {
        const FlowSketch flow(graph, {1});
        flow.branch(0, 0, flow.exit);
        const Type sum = types::sum({{kInt}});
        const Row rows[] = {{kInt, kBool}, {kBool, kInt}, {kInt}, {kBool}};
        const Sketch block(graph, graph.add_node(flow.cfg, Op::block({rows[fault], {sum, kBool}})));
        block.finish(
            {block.add(Op::tag(sum, 0), {block.load(Constant::integer(1))}), block.add(Op::tag(kBool, 0))});
        graph.connect({block.node, 0}, {block.node, 0});
    });
}

TEST_CASE("V19: a node has just the ports that its op gives it") {
    Graph graph;
    const Sketch body(graph, {kBool}, {});
    const Node callee = declare(graph, {kBool});
    const Scheme& scheme = graph.op(callee).scheme();
    const Node call = body.add(Op::call(scheme, {}, scheme.body), {body.in(), {callee, 0}}).node;
    graph.order(body.input, call);
    SECTION("accepts") {
        CHECK(graph.input_count(call) == 3);
        CHECK(graph.output_count(call) == 1);
        CHECK(validate(graph).empty());
    }
    SECTION("rejects") {
        CHECK(error_of([&] { graph.connect(body.in(), {call, 3}); }).code() == Code::NoSuchPort);
        CHECK(error_of([&] { graph.connect({callee, 1}, {call, 1}); }).code() == Code::NoSuchPort);
        CHECK(error_of([&] { graph.order(callee, call); }).code() == Code::NoSuchPort);
        CHECK(error_of([&] { graph.order(body.output, call); }).code() == Code::NoSuchPort);
    }
}

TEST_CASE("V54: the entry point is a container, not necessarily a function") {
    check_rule(Codes(3, Code::InvalidEntryPoint), [](Graph& graph, int fault) {
        const Sketch body(graph, {}, {});
        const Node nodes[] = {body.nest(Op::dfg({})).node, body.input, body.add(kTrue).node,
                              declare(graph, {})};
        graph.set_entry_point(nodes[fault]);
    });
}

TEST_CASE("V55: public names are unique, but for identical declarations") {
    check_rule(Codes(3, Code::DuplicateName), [](Graph& graph, int fault) {
        const auto define = [&](const char* name, Visibility visibility) {
            Sketch(graph, graph.add_node(Graph::root(), Op::function(name, {}, visibility)));
        };
        define("defined", Visibility::Public);
        define("defined", Visibility::Private);
        define("defined", fault == 1 ? Visibility::Public : Visibility::Private);
        graph.add_node(Graph::root(), Op::declaration("declared", {}));
        graph.add_node(Graph::root(),
                       Op::declaration("declared", fault == 2 ? Signature({kInt}, {}) : Signature()));
        if (fault == 3) define("declared", Visibility::Public);
    });
}

}  // namespace hugrun::test
