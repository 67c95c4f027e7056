// What Graphviz makes of the pictures is tested in tests/python/test_draw.py.

#include <random>

#include "graph/process.hpp"
#include "graph/render/labels.hpp"
#include "hugrun/graph/builder.hpp"
#include "hugrun/graph/draw.hpp"
#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

Graph nested(std::size_t depth) {
    Graph graph;
    RegionBuilder body = RegionBuilder::function(graph, "f", Signature());
    for (std::size_t i = 0; i < depth; ++i) body = body.dfg({}, {});
    return graph;
}

/// Any op under any parent, and edges between any ports.
Graph scrambled(unsigned seed) {
    const Signature signature({kBool, kQubit}, {kBool, kQubit});
    const std::vector<Op> ops{Op::module(),
                              Op::function("f", signature),
                              Op::declaration("g", signature),
                              Op::alias("a", kBool),
                              Op::constant(Constant::usize(1)),
                              Op::input({kBool, kQubit}),
                              Op::output({kBool}),
                              Op::call(signature, {}, signature),
                              Op::load_constant(kBool),
                              Op::tag(kBool, 1),
                              Op::dfg(signature),
                              Op::conditional(signature),
                              Op::case_(signature),
                              Op::tail_loop(kBool, {kQubit}),
                              Op::cfg(signature),
                              Op::block(signature),
                              Op::exit_block({}),
                              raw_op("", {}, signature)};
    std::mt19937 random(seed);
    const auto below = [&](std::size_t bound) { return static_cast<std::uint32_t>(random() % bound); };
    Graph graph;
    graph.add_node(Graph::root(), ops[1]);
    for (int i = 0; i < 16; ++i) graph.add_node({below(graph.node_count())}, ops[below(ops.size())]);
    for (int i = 0; i < 24; ++i) {
        const Node from{below(graph.node_count())};
        const Node to{below(graph.node_count())};
        if (graph.output_count(from) == 0 || graph.input_count(to) == 0) continue;
        const OutPort source{from, below(graph.output_count(from))};
        graph.connect(source, {to, below(graph.input_count(to))});
    }
    return graph;
}

}  // namespace

TEST_CASE("constants are shown as a person would write them") {
    using render::constant_label;
    CHECK(constant_label(Constant::integer(-7)) == "-7");
    CHECK(constant_label(Constant::unsigned_integer(200, 3)) == "200");
    CHECK(constant_label(Constant::float64(2)) == "2.0");
    CHECK(constant_label(Constant::rotation(0.25)) == "Rotation(0.25π)");
    CHECK(constant_label(Constant::error(3, "no")) == "Error(\"no\", 3)");
    CHECK(constant_label(Constant::tuple({Constant::boolean(true), Constant::string("a\n")})) ==
          "(true, \"a\\x0a\")");
    CHECK(constant_label(Constant::sum(types::option({kInt}), 1, {Constant::integer(1)})) == "some(1)");
    CHECK(constant_label(Constant::sum(types::unit_sum(3), 2)) == "tag 2");
    CHECK(constant_label(Constant::custom(kInt, "Odd", "{")) == "Odd(…)");

    Constant vast = Constant::usize(0);
    for (int i = 0; i < 100; ++i) vast = Constant::tuple({vast, vast});
    CHECK(constant_label(vast) == std::string(48, '(') + "…");
}

TEST_CASE("labels hold only visible UTF-8") {
    CHECK(render::legible("é😀\xff\xc3(\xed\xa0\x80\x7f") == "é😀\\xff\\xc3(\\xed\\xa0\\x80\\x7f");
    CHECK(render::legible("a\xe2\x80\xa8\xef\xbf\xbf") == "a\\u2028\\uffff");
    CHECK(render::legible("ééé", 2) == "éé…");
    CHECK(render::type_label(Term::opaque("a.b.c", {Term::string("x.y"), Term::real(1.5)}, Bound::Linear)) ==
          "c[\"x.y\", 1.5]");
}

TEST_CASE("a picture grows in step with the depth of its graph") {
    const DrawOptions options{GENERATE(DrawFormat::Dot, DrawFormat::Mermaid)};
    CHECK(draw(nested(4000), options).size() < 11 * draw(nested(400), options).size());
}

TEST_CASE("a shared constant or name is not repeated in full") {
    Graph graph;
    const Node text = ModuleBuilder(graph).constant(Constant::string(std::string(100'000, 'x')));
    RegionBuilder body = RegionBuilder::function(graph, std::string(100'000, 'y'), Signature());
    for (int i = 0; i < 10; ++i) {
        body.load(text);
        body.call(body.container());
    }
    CHECK(draw(graph).size() < 20'000);
}

TEST_CASE("SVG is refused past its limits") {
    Graph wide;
    RegionBuilder body = RegionBuilder::function(wide, "f", Signature({kBool}, {}));
    const auto refusal = [](const Graph& graph) {
        return std::string(error_of([&] { draw(graph, {DrawFormat::Svg}); }).what());
    };
    body.dfg(Wires(kMaxSvgArrows + 1, body.input(0)), {});
    CHECK(mentions(refusal(wide), "2501 arrows, and the limit for SVG is 2500"));
    for (std::size_t i = 0; i < kMaxSvgBoxes; ++i) body.tag(kBool, 0);
    CHECK(mentions(refusal(wide), "1004 boxes"));
    CHECK(mentions(refusal(nested(kMaxSvgNesting)), "51 levels"));
}

TEST_CASE("a process that never ends is stopped, and told from one that fails") {
    CHECK(run_process({"sh", "-c", "while :; do :; done"}, {}, 1).value().ran_out_of_time);
    CHECK_FALSE(run_process({"false"}, {}, 1).value().ran_out_of_time);
}

TEST_CASE("any graph can be drawn, however broken") {
    std::string pictures;
    for (unsigned seed = 0; seed < 200; ++seed) {
        const Graph graph = scrambled(seed);
        pictures += draw(graph) + draw(graph, {.function = "f"});
        CHECK(mentions(draw(graph, {DrawFormat::Mermaid}), "classDef fault"));
        if (seed < 20) CHECK_NOTHROW(draw(graph, {DrawFormat::Svg}));
    }
    // `nop` parses without laying out.
    const std::optional<ProcessResult> parsed = run_process({"nop", "-p"}, pictures);
    REQUIRE(parsed);
    CHECK(parsed->errors.empty());
    CHECK(parsed->succeeded);
}

}  // namespace hugrun::test
