#include <map>

#include "runtime/ops/built_in.hpp"
#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

const Type kInt = types::integer();

Type list_of(const Type& item) { return Registry().type("collections.list.List", {item}); }

}  // namespace

// tests/python/test_definitions.py holds the built-in definitions to those of the installed upstream
// packages.
TEST_CASE("every built-in op runs, or has a reason not to") {
    const std::map<std::string_view, std::string_view> reasons = {
        {"guppylang.unsupported", "marks what Guppy could not compile"},
    };
    for (const Extension* extension : Registry::built_in()) {
        for (const auto& [name, op] : extension->ops()) {
            CAPTURE(op.qualified_name);
            CHECK(ops::built_in_library().ops.contains(op.qualified_name) !=
                  reasons.contains(op.qualified_name));
        }
    }
}

TEST_CASE("lists are values: every version keeps its items") {
    const Type list = list_of(kInt);
    const Type maybe = types::option({kInt});
    Main main(
        {list, list, list, list, list, maybe, maybe, maybe, types::sum({{kInt}, {kInt}}), types::usize()});
    RegionBuilder& body = main.body;
    const auto op = [&](const std::string& name, const Wires& inputs) {
        return body.add("collections.list." + name, inputs, {kInt});
    };
    const Wire first = body.load(Constant::sequence(list, {Constant::integer(1), Constant::integer(2)}));
    const Wire pushed = op("push", {first, integer(body, 3)})[0];
    const Added popped = op("pop", {first});
    const Wire inserted = op("insert", {pushed, index(body, 3), integer(body, 4)})[0];
    const Added set = op("set", {op("insert", {pushed, index(body, 4), integer(body, 9)})[0], index(body, 0),
                                 integer(body, 5)});
    body.finish({first, pushed, popped[0], inserted, set[0], popped[1], op("get", {first, index(body, 2)})[0],
                 op("pop", {body.load(Constant::sequence(list, {}))})[1], set[1],
                 op("length", {inserted})[1]});
    CHECK(main.run() ==
          R"([["return", [[1, 2], [1, 2, 3], [1], [1, 2, 3, 4], [5, 2, 3], [1, 2], [0], [0], [1, 1], 4]]])");
}

TEST_CASE("copies of a pointer share its cell") {
    const Type pair = types::tuple({kInt, types::boolean()});
    Main main({pair, pair});
    const auto value = [&](int i) {
        return main.body.load(Constant::tuple({Constant::integer(i), Constant::boolean(i > 1)}));
    };
    const Wire cell = main.body.add("ptr.New", {value(1)}, {pair})[0];
    const Wire before = main.body.add("ptr.Read", {cell}, {pair})[0];
    main.body.add("ptr.Write", {cell, value(2)}, {pair});
    main.body.finish({before, main.body.add("ptr.Read", {cell}, {pair})[0]});
    CHECK(main.run() == R"([["return", [[1, false], [2, true]]]])");
}

TEST_CASE("closures keep what they captured, also when nested") {
    Main main({kInt, kInt});
    RegionBuilder digits =
        RegionBuilder::function(main.graph, "digits", Signature({kInt, kInt, kInt}, {kInt}));
    const auto append = [&](Wire a, Wire b) {
        return arithmetic(digits, "iadd", {arithmetic(digits, "imul", {a, integer(digits, 10)}), b});
    };
    digits.finish({append(append(digits.input(0), digits.input(1)), digits.input(2))});
    const auto bind = [&](Wire function, int value, const Row& rest) {
        return main.body.add("guppylang.partial", {function, integer(main.body, value)},
                             {Term::list({kInt}), Term::list(rest), Term::list({kInt})})[0];
    };
    const Wire one = bind(main.body.load_function(digits.container()), 1, {kInt, kInt});
    const Wires closures = {bind(one, 2, {kInt}), bind(one, 7, {kInt})};
    main.body.finish({main.body.call_indirect(closures[0], {integer(main.body, 3)})[0],
                      main.body.call_indirect(closures[1], {integer(main.body, 8)})[0]});
    CHECK(main.run() == R"([["return", [123, 178]]])");
}

TEST_CASE("a global is out of reach outside its `with`") {
    Main main;
    RegionBuilder same = RegionBuilder::function(main.graph, "same", Signature({kInt}, {kInt}));
    same.finish(same.inputs());
    main.body.add("tket.globals.map", {main.body.load_function(same.container())},
                  {Term::string("g"), kInt, Term::list({}), Term::list({})});
    main.body.finish();
    CHECK(main.run() == R"([["panic: the global \"g\" has no value here", 1001]])");
}

TEST_CASE("numbers become text") {
    Main main(Row(3, types::string()));
    const Wire byte = main.body.load(Constant::integer(-1, 3));
    main.body.finish(
        {main.body.add("arithmetic.conversions.itostring_s", {byte}, {Term::nat(3)})[0],
         main.body.add("arithmetic.conversions.itostring_u", {byte}, {Term::nat(3)})[0],
         main.body.add("arithmetic.float.ftostring", {main.body.load(Constant::float64(2))})[0]});
    CHECK(main.run() == R"([["return", ["-1", "255", "2.0"]]])");
}

TEST_CASE("a panic names the calls in progress, inlined or not") {
    Main main;
    RegionBuilder inner = RegionBuilder::function(main.graph, "inner", Signature());
    const Node panic = stop(inner, "panic").node;
    inner.finish();
    RegionBuilder outer = RegionBuilder::function(main.graph, "outer", Signature());
    const Node second = outer.call(inner.container()).node;
    outer.finish();
    const Node first = main.body.call_indirect(main.body.load_function(outer.container())).node;
    main.body.finish();
    const std::vector<StackFrame> expected = {
        {"inner", panic, {}}, {"outer", second, {}}, {"main", first, {}}};
    for (const bool optimise : {false, true})
        CHECK((Program(main.graph, {.optimise = optimise}).run().at(0).stack == expected));
}

}  // namespace hugrun::test
