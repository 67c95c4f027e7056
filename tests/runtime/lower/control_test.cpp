#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

const Type kInt = types::integer();

/// n + (n - 1) + ... + 0, by recursion that is not a tail call.
Node add_triangle(Graph& graph) {
    RegionBuilder f = RegionBuilder::function(graph, "triangle", Signature({kInt}, {kInt}));
    std::vector<RegionBuilder> cases =
        f.conditional(arithmetic(f, "ieq", {f.input(0), integer(f, 0)}), {}, {kInt});
    const Wire smaller = arithmetic(cases[0], "isub", {f.input(0), integer(cases[0], 1)});
    cases[0].finish({arithmetic(cases[0], "iadd", {cases[0].call(f.container(), {smaller})[0], f.input(0)})});
    f.finish(cases[1].finish({integer(cases[1], 0)}).outputs);
    return f.container();
}

}  // namespace

TEST_CASE("recursion is deep, and ends cleanly where it runs away") {
    const std::int64_t n = GENERATE(900'000, -1);
    Main main({kInt});
    output(main.body, "before", integer(main.body, 1));
    main.body.finish(main.body.call(add_triangle(main.graph), {integer(main.body, n)}).outputs);
    CHECK(mentions(main.run(), n > 0 ? R"([["before", 1], ["return", [405000450000]]])"
                                     : R"([["before", 1], ["panic: stack overflow)"));
}

TEST_CASE("a generic function is specialised to each of its uses, through other generic functions") {
    const Term length = Term::variable(0, Term::nat_kind());
    const Type item = Term::variable(1, Term::type_kind());
    const Scheme scheme(Signature({item}, {types::usize(), types::option({item})}),
                        {Term::nat_kind(), Term::type_kind()});
    const Type pair = types::tuple({types::float64(), types::qubit()});
    Main main({types::usize(), types::option({kInt}), types::usize(), types::option({pair})});
    RegionBuilder inner = RegionBuilder::function(main.graph, "inner", scheme);
    inner.finish({inner.add("prelude.load_nat", {}, {length})[0],
                  inner.tag(types::option({item}), 1, inner.inputs())});
    RegionBuilder outer = RegionBuilder::function(main.graph, "outer", scheme);
    outer.finish(
        outer.call_indirect(outer.load_function(inner.container(), {length, item}), outer.inputs()).outputs);

    const Added first = main.body.call(outer.container(), {integer(main.body, -5)}, {Term::nat(3), kInt});
    const Wire both =
        main.body.tag(pair, 0, {main.body.load(Constant::float64(0.5)), gate(main.body, "QAlloc", {})});
    const Added second = main.body.call(outer.container(), {both}, {Term::nat(8), pair});
    main.body.finish({first[0], first[1], second[0], second[1]});
    CHECK(main.run() == R"([["return", [3, [1, -5], 8, [1, [0.5, "qubit"]]]]])");
}

TEST_CASE("a function that is chosen by a measurement is called indirectly") {
    Main main;
    const Signature signature({}, {types::boolean()});
    RegionBuilder random = RegionBuilder::function(main.graph, "random", signature);
    random.finish({coin(random)});
    RegionBuilder fixed = RegionBuilder::function(main.graph, "fixed", signature);
    fixed.finish({fixed.load(Constant::boolean(true))});
    std::vector<RegionBuilder> cases = main.body.conditional(coin(main.body), {}, {signature.type()});
    cases[0].finish({cases[0].load_function(random.container())});
    const Wire chosen = cases[1].finish({cases[1].load_function(fixed.container())})[0];
    output(main.body, "r", main.body.call_indirect(chosen)[0]);
    main.body.finish();

    std::size_t ones = 0;
    Program(main.graph).run({.shots = 4000, .seed = 1}, [&](const Shot& shot) {
        ones += shot.outputs.at(0).datum == Datum{true};
    });
    CHECK(is_plausible(ones, 4000, 0.75));
}

TEST_CASE("a tail loop carries, keeps and returns values, rotating them without losing one") {
    Main main({kInt, kInt, kInt, kInt});
    RegionBuilder& body = main.body;
    RegionBuilder loop =
        body.tail_loop({integer(body, 0)}, {integer(body, 1), integer(body, 2), integer(body, 3)}, {kInt});
    const Type sum = types::sum({{kInt}, {kInt}});
    const Wire next = arithmetic(loop, "iadd", {loop.input(0), integer(loop, 1)});
    std::vector<RegionBuilder> cases =
        loop.conditional(arithmetic(loop, "ieq", {next, integer(loop, 4)}), {}, {sum});
    cases[0].finish({cases[0].tag(sum, 0, {next})});
    const Wire steer = cases[1].finish({cases[1].tag(sum, 1, {loop.input(0)})})[0];
    body.finish(loop.finish({steer, loop.input(2), loop.input(3), loop.input(1)}).outputs);
    CHECK(main.run() == R"([["return", [3, 2, 3, 1]]])");
}

TEST_CASE("edges decide the order of nodes, and otherwise the file does") {
    Main main;
    RegionBuilder nested = main.body.dfg({}, {});
    const Node a = output(main.body, "a", integer(main.body, 1));
    output(main.body, "b", integer(main.body, 2));
    const Node c = output(main.body, "c", integer(main.body, 3));
    main.graph.order(c, a);
    // The first node takes a value from the last, with no order edge to say so.
    output(nested, "nested", integer(main.body, 4));
    nested.finish();
    main.body.finish();
    CHECK(main.run() == R"([["b", 2], ["c", 3], ["a", 1], ["nested", 4]])");
}

TEST_CASE("regions nested thousands deep lower without recursion") {
    Main main({kInt});
    const Wire outside = coin(main.body);
    std::vector<RegionBuilder> nest = {main.body};
    for (int depth = 0; depth < 4000; ++depth) {
        std::vector<RegionBuilder> cases =
            nest.back().conditional(nest.back().add("logic.Eq", {outside, outside})[0], {}, {kInt});
        cases[0].finish({integer(cases[0], -1)});
        nest.push_back(cases[1]);
    }
    Wire count = integer(nest.back(), 0);
    for (; nest.size() > 1; nest.pop_back())
        count = nest.back().finish({arithmetic(nest.back(), "iadd", {count, integer(nest.back(), 1)})})[0];
    main.body.finish({count});
    CHECK(main.run() == R"([["return", [4000]]])");
}

TEST_CASE("everything that cannot run is named before the first shot") {
    Main main;
    const Node declared = main.graph.add_node(Graph::root(), Op::declaration("elsewhere", Signature()));
    main.body.call(declared);
    for (int i = 0; i < 2; ++i) main.body.add("tket.quantum.symbolic_angle", {}, {Term::string("x")});
    main.body.finish();
    const std::string message = error_of([&] { Program{main.graph}; }).what();
    CHECK(mentions(message, "elsewhere is declared but not defined"));
    CHECK(mentions(message, "cannot run the op tket.quantum.symbolic_angle"));
    CHECK(message.find("cannot run") == message.rfind("cannot run"));
}

TEST_CASE("a file's own definition cannot pass for a built-in op") {
    const auto registry = std::make_shared<Registry>();
    registry->add(
        Extension::from_json(R"({"name": "tket.quantum", "version": "9.0.0", "types": {}, "operations": {
        "H": {"extension": "tket.quantum", "name": "H",
              "signature": {"params": [], "body": {"input": [{"t": "I"}], "output": []}}}}})"));
    Graph graph(registry);
    RegionBuilder body = RegionBuilder::function(graph, "main", Signature());
    body.add("tket.quantum.H", {index(body, 1'000'000)});
    body.finish();
    CHECK(error_of([&] { Program{graph}; }).code() == Code::SignatureMismatch);
}

TEST_CASE("generic functions that specialise without end are refused") {
    const Type item = Term::variable(0, Term::type_kind(Bound::Copyable));
    Main main;
    RegionBuilder f = RegionBuilder::function(
        main.graph, "f", Scheme(Signature({item}, {}), {Term::type_kind(Bound::Copyable)}));
    const Type doubled = types::tuple({item, item});
    f.call(f.container(), {f.tag(doubled, 0, {f.input(0), f.input(0)})}, {doubled});
    f.finish();
    main.body.call(f.container(), {integer(main.body, 1)}, {kInt});
    main.body.finish();
    CHECK(error_of([&] { Program{main.graph}; }).code() == Code::LimitExceeded);
}

}  // namespace hugrun::test
