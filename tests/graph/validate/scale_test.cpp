// Nothing here is timed: a quadratic check would not finish these, and a recursive one would crash.

#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {

TEST_CASE("10,000 nested regions each read a value from the outermost") {
    Graph graph;
    const Sketch outermost(graph, {kBool}, {});
    Sketch body = outermost;
    const OpId negate = graph.add_op(graph.registry().op("logic.Not"));
    for (int depth = 0; depth < 10'000; ++depth) {
        body = body.nest(Op::dfg({}));
        for (int i = 0; i < 30; ++i) graph.connect(outermost.in(), {graph.add_node(body.node, negate), 0});
    }
    CHECK(validate(graph).empty());
    body.add("tket.quantum.QAlloc");
    CHECK(only_fault(graph).function == "f");
}

TEST_CASE("a loop of a million blocks passes values by dominance") {
    constexpr std::uint32_t kBlocks = 1'000'000;
    Graph graph;
    const Node cfg = Sketch(graph, {}, {}).add(Op::cfg({})).node;
    const OpId block_op = graph.add_op(Op::block({{}, {kBool}}));
    const OpId input_op = graph.add_op(Op::input({}));
    const OpId output_op = graph.add_op(Op::output({kBool}));
    std::vector<Node> blocks = {graph.add_node(cfg, block_op)};
    const Node exit = graph.add_node(cfg, Op::exit_block({}));
    while (blocks.size() < kBlocks) blocks.push_back(graph.add_node(cfg, block_op));
    OutPort choice;
    for (std::uint32_t i = 0; i < kBlocks; ++i) {
        graph.add_node(blocks[i], input_op);
        const Node output = graph.add_node(blocks[i], output_op);
        if (i % 1000 == 0) choice = {graph.add_node(blocks[i], Op::tag(kBool, 0)), 0};
        graph.connect(choice, {output, 0});
        graph.connect({blocks[i], 0}, {blocks[i + 1 < kBlocks ? i + 1 : 1], 0});
        graph.connect({blocks[i], 1}, {exit, 0});
    }
    graph.connect(choice, {graph.add_node(blocks[1], graph.registry().op("logic.Not")), 0});
    CHECK(only_fault(graph).code == Code::NotDominated);
}

TEST_CASE("a cycle through a million nodes is found, and told briefly") {
    Graph graph;
    const Sketch body(graph, {}, {});
    const OpId negate = graph.add_op(graph.registry().op("logic.Not"));
    const Node first = graph.add_node(body.node, negate);
    Node last = first;
    for (int i = 1; i < 1'000'000; ++i) {
        const Node next = graph.add_node(body.node, negate);
        graph.connect({std::exchange(last, next), 0}, {next, 0});
    }
    graph.connect({last, 0}, {first, 0});
    const Diagnostic diagnostic = only_fault(graph);
    CHECK(diagnostic.code == Code::Cycle);
    CHECK(mentions(diagnostic.message, "999992 more"));
}

TEST_CASE("a node has 2^20 ports") {
    Graph graph;
    const Type array = types::array(kMaxListLength, kQubit);
    const Sketch body(graph, {array}, {array});
    const std::vector arguments = {Term::nat(kMaxListLength), kQubit};
    const Node unpack = body.add("collections.array.unpack", {body.in()}, arguments).node;
    Ports qubits;
    for (std::uint32_t i = 0; i < kMaxListLength; ++i) qubits.push_back({unpack, i});
    body.finish({body.add("collections.array.new_array", qubits, arguments)});
    CHECK(validate(graph).empty());
}

TEST_CASE("a block has 2^19 branches that each pass 2^19 values") {
    constexpr std::uint32_t kWidth = 1 << 19;
    Graph graph;
    const FlowSketch flow(graph, {1});
    flow.branch(0, 0, flow.exit);
    Row outputs(kWidth + 1, kBool);
    outputs[0] = types::unit_sum(kWidth);
    const Sketch block(graph, graph.add_node(flow.cfg, Op::block({Row(kWidth, kBool), outputs})));
    Ports ports(kWidth + 1, block.in());
    ports[0] = block.add(Op::tag(outputs[0], 0));
    block.finish(ports);
    for (std::uint32_t i = 0; i < kWidth; ++i) graph.connect({block.node, i}, {block.node, 0});
    CHECK(validate(graph).empty());
}

TEST_CASE("200,000 calls share an op with 200,000 type arguments") {
    constexpr std::size_t kCount = 200'000;
    Graph graph;
    const Term kind = Term::type_kind();
    const Node callee = declare(graph, {}, std::vector(kCount, kind));
    const OpId call =
        graph.add_op(Op::call(graph.op(callee).scheme(), std::vector(kCount, Term::variable(0, kind)), {}));
    const Sketch body(graph, {}, {}, {kind});
    for (std::size_t i = 0; i < kCount; ++i) graph.connect({callee, 0}, {graph.add_node(body.node, call), 0});
    CHECK(validate(graph).empty());
}

TEST_CASE("types and constants with 2^200 leaves are checked and reported") {
    const Term kind = Term::type_kind();
    Type generic = Term::variable(0, kind);
    Type linear = kQubit;
    Constant value = Constant::error(1, "leaf");
    for (int i = 0; i < 200; ++i) {
        generic = types::tuple({generic, generic});
        linear = types::tuple({linear, linear});
        value = Constant::tuple({value, value});
    }
    Graph graph;
    const Node callee = declare(graph, {generic}, {kind});
    const Sketch body(graph, {linear}, {});
    const auto call = [&](const Type& leaf, const Type& type, OutPort argument) {
        body.add(Op::call(graph.op(callee).scheme(), {leaf}, {{type}, {}}), {argument, {callee, 0}});
    };
    call(kQubit, linear, body.in());
    call(types::error(), value.type(), body.load(value));
    CHECK(validate(graph).empty());

    body.add("tket.guppy.drop", {body.load(value)}, {linear});
    const std::vector<Diagnostic> diagnostics = validate(graph);
    REQUIRE(codes_of(diagnostics) == Codes{Code::ResourceDropped, Code::TypeMismatch});
    CHECK(mentions(diagnostics[1].hint, "qubit is expected and error is found"));
    CHECK(to_string(diagnostics[1]).size() < 2000);
}

}  // namespace hugrun::test
