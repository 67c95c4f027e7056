#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

Row row_of(std::span<const Type> types) { return {types.begin(), types.end()}; }

void connect(Graph& graph, const Ports& sources, Node node) {
    for (std::uint32_t i = 0; i < sources.size(); ++i) graph.connect(sources[i], {node, i});
}

std::string text_of(std::span<const Diagnostic> diagnostics) {
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics) text += to_string(diagnostic) + "\n";
    return text;
}

}  // namespace

Sketch::Sketch(Graph& graph, Node container)
    : graph(&graph),
      node(container),
      input(graph.add_node(node, Op::input(row_of(graph.op(node).scheme().body.inputs())))),
      output(graph.add_node(node, Op::output(row_of(graph.op(node).scheme().body.outputs())))) {}

Sketch::Sketch(Graph& graph, Row inputs, Row outputs, std::vector<Term> parameters)
    : Sketch(graph, graph.add_node(Graph::root(), Op::function("f", {{std::move(inputs), std::move(outputs)},
                                                                     std::move(parameters)}))) {}

OutPort Sketch::add(Op op, const Ports& inputs) const {
    const Node added = graph->add_node(node, std::move(op));
    connect(*graph, inputs, added);
    return {added, 0};
}

OutPort Sketch::add(std::string_view name, const Ports& inputs, std::vector<Term> arguments) const {
    return add(graph->registry().op(name, std::move(arguments)), inputs);
}

OutPort Sketch::load(const Constant& value) const {
    return add(Op::load_constant(value.type()), {add(Op::constant(value))});
}

Sketch Sketch::nest(Op op, const Ports& inputs) const { return {*graph, add(std::move(op), inputs).node}; }

void Sketch::finish(const Ports& outputs) const { connect(*graph, outputs, output); }

FlowSketch::FlowSketch(Graph& graph, const std::vector<std::size_t>& branches)
    : cfg(Sketch(graph, {}, {}).add(Op::cfg({})).node) {
    for (const std::size_t count : branches) {
        const Type sum = types::unit_sum(count);
        const Node block = graph.add_node(cfg, Op::block({{}, {sum}}));
        if (blocks.empty()) exit = graph.add_node(cfg, Op::exit_block({}));
        const Sketch& body = blocks.emplace_back(graph, block);
        body.finish({body.add(Op::tag(sum, 0))});
    }
}

void FlowSketch::branch(std::size_t from, std::uint32_t variant, Node to) const {
    blocks[from].graph->connect({blocks[from].node, variant}, {to, 0});
}

Op raw_op(std::string name, std::vector<Term> arguments, Signature signature,
          std::optional<Version> version) {
    return ExtensionOp{std::move(name), version, std::move(arguments), std::move(signature)};
}

Node declare(Graph& graph, Row inputs, std::vector<Term> parameters) {
    return graph.add_node(
        Graph::root(),
        Op::declaration("g", {{std::move(inputs), {}}, std::move(parameters)}, Visibility::Private));
}

Codes codes_of(std::span<const Diagnostic> diagnostics) {
    UNSCOPED_INFO(text_of(diagnostics.first(std::min<std::size_t>(diagnostics.size(), 10))));
    Codes codes;
    for (const Diagnostic& diagnostic : diagnostics) codes.push_back(diagnostic.code);
    return codes;
}

Diagnostic only_fault(const Graph& graph) {
    const std::vector<Diagnostic> diagnostics = validate(graph, Severity::Warning);
    REQUIRE(codes_of(diagnostics).size() == 1);
    return diagnostics[0];
}

void check_rule(const Codes& codes, const std::function<void(Graph&, int)>& build, const Registry& registry) {
    SECTION("accepts") {
        Graph graph(std::make_shared<Registry>(registry));
        build(graph, 0);
        CHECK(codes_of(validate(graph, Severity::Warning)).empty());
    }
    for (std::size_t fault = 1; fault <= codes.size(); ++fault) {
        DYNAMIC_SECTION("rejects fault " << fault) {
            Graph graph(std::make_shared<Registry>(registry));
            build(graph, static_cast<int>(fault));
            const Diagnostic diagnostic = only_fault(graph);
            INFO(to_string(diagnostic));
            CHECK(diagnostic.code == codes[fault - 1]);
            CHECK(diagnostic.severity == Severity::Error);
            CHECK_FALSE(diagnostic.location.empty());
            CHECK_FALSE(diagnostic.hint.empty());
        }
    }
}

}  // namespace hugrun::test
