#include "graph/diagnostics.hpp"

#include "hugrun/graph/package.hpp"
#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

void add_debug_info(Graph& graph, Node node, std::string_view json) {
    graph.add_metadata(node, {Term::string("core.debug_info"), Term::string(json)});
}

Diagnostic mismatch_of(const Type& expected, const Type& found) {
    Graph graph;
    const Sketch body(graph, {found}, {expected});
    body.finish({body.in()});
    return only_fault(graph);
}

}  // namespace

TEST_CASE("a diagnostic has its place, both types, the source line and a hint") {
    Graph graph;
    const Sketch body(graph, {types::integer(5)}, {});
    const Node negate = body.add("arithmetic.int.ineg", {body.in()}, {Term::nat(6)}).node;
    add_debug_info(graph, Graph::root(),
                   R"({"kind": "compile_unit", "filename": 0, "file_table": ["a.py", "b.py"]})");
    add_debug_info(graph, body.node, R"({"kind": "subprogram", "file": 1, "line_no": 10})");
    add_debug_info(graph, negate, R"({"kind": "location", "line_no": 12, "column": 4})");

    const Diagnostic diagnostic = only_fault(graph);
    CHECK(to_string(diagnostic) ==
          "error[type-mismatch]: expected int64, found int32, from output 0 of node 2 (Input)\n"
          "  at input 0 of node 4 (arithmetic.int.ineg), in function f\n"
          "  source: b.py:12:5\n"
          "  hint: convert it with arithmetic.int.iwiden_s or iwiden_u");
    CHECK(diagnostic.where == Place(InPort{negate, 0}));
    CHECK(diagnostic.expected == "int64");
    CHECK(diagnostic.found == "int32");
}

TEST_CASE("a node without a source line takes the nearest one around it") {
    Graph graph;
    const Sketch body(graph, {}, {});
    const Sketch inner = body.nest(Op::dfg({}));
    CHECK_FALSE(SourceLines(graph).find(inner.input));

    add_debug_info(graph, body.node, R"({"kind": "subprogram", "file": 3, "line_no": 10})");
    CHECK(SourceLines(graph).find(inner.input) == SourceLine{"", 10, 0});

    add_debug_info(graph, inner.node, R"({"kind": "location", "line_no": 11, "column": 0})");
    add_debug_info(graph, inner.input, GENERATE("", "{", "7", R"({"kind": "location", "line_no": -1})"));
    add_debug_info(graph, Graph::root(),
                   R"({"kind": "compile_unit", "filename": 0, "file_table": ["a.py"]})");
    CHECK(to_string(*SourceLines(graph).find(inner.input)) == "line 11:1");
}

TEST_CASE("independent faults are all reported, in the order of their nodes") {
    Graph graph;
    const Sketch body(graph, {kQubit, kBool}, {});
    body.add("logic.Not");
    body.add(raw_op("logic.Not", {}, {}));
    for (int cycle = 0; cycle < 2; ++cycle) {
        const Node node = body.add("logic.Not", {body.in(1)}).node;
        graph.order(node, node);
    }
    body.add("arithmetic.float.fneg", {body.in(1)});
    body.add(raw_op("logic.Not", {}, {}));
    body.add(Op::dfg({}));
    CHECK(codes_of(validate(graph)) ==
          Codes{Code::LinearValueDropped, Code::UnconnectedInput, Code::SignatureMismatch, Code::Cycle,
                Code::Cycle, Code::TypeMismatch, Code::SignatureMismatch, Code::WrongChildren});
}

TEST_CASE("one wrong edge is one fault, though it shows at both ends") {
    Graph graph;
    const Sketch body(graph, {kQubit, kBool}, {kQubit});
    SECTION("when it is missing") {
        CHECK(only_fault(graph).code == Code::UnconnectedInput);
        CHECK(mentions(only_fault(graph).hint, "qubit at output 0 of node 2 (Input) is never used"));
    }
    SECTION("when it has the wrong source") {
        body.finish({body.in(1)});
        CHECK(only_fault(graph).code == Code::TypeMismatch);
    }
    SECTION("when it also copies a linear value") {
        body.finish({body.in()});
        body.add("logic.Not", {body.in()});
        CHECK(only_fault(graph).code == Code::TypeMismatch);
    }
    SECTION("when its source has other uses") {
        body.finish({body.in()});
        for (int use = 0; use < 3; ++use) body.add("arithmetic.float.fneg", {body.in(1)});
        CHECK(only_fault(graph).code == Code::TypeMismatch);
    }
    SECTION("when it also closes a cycle") {
        body.finish({body.in()});
        const OutPort first = body.add("logic.Not", {body.in(1)});
        graph.connect(body.add("logic.Not", {first}), {first.node, 0});
        CHECK(only_fault(graph).code == Code::SeveralSources);
    }
}

TEST_CASE("a mismatch deep in a long type is pointed out") {
    Row expected(200, kInt);
    Row found = expected;
    found.back() = types::float64();
    CHECK(mentions(mismatch_of(types::tuple(expected), types::tuple(found)).hint,
                   "int64 is expected and float64 is found"));
    found.pop_back();
    CHECK(mentions(mismatch_of(types::tuple(expected), types::tuple(found)).hint,
                   "list of 200 is expected and one of 199"));
    CHECK(mentions(mismatch_of(kInt, types::tuple({kInt, kBool})).hint, "prelude.UnpackTuple"));
}

TEST_CASE("the report is capped, and warnings never crowd out an error") {
    Graph graph;
    const Sketch body(graph, {kBool}, {});
    for (std::size_t i = 0; i < 2 * Diagnostics::kMost; ++i)
        body.add("tket.result.result_bool", {body.in()}, {Term::string("")});
    body.add("logic.Not");
    const std::vector<Diagnostic> few = validate(graph, Severity::Warning);
    CHECK(few.size() == Diagnostics::kMostWarnings + 1);
    CHECK(has_errors(few));

    for (std::size_t i = 0; i < 2 * Diagnostics::kMost; ++i) body.add("logic.Not");
    const std::vector<Diagnostic> many = validate(graph);
    CHECK(many.size() == Diagnostics::kMost + 1);
    CHECK(many.back().code == Code::LimitExceeded);
}

TEST_CASE("a package's diagnostics name their module if it has several") {
    Package package;
    CHECK(codes_of(validate(package)) == Codes{Code::MalformedModel});

    Sketch(package.modules.emplace_back(), {kQubit}, {});
    CHECK_FALSE(validate(package).at(0).module);

    package.modules.emplace_back();
    Sketch(package.modules.emplace_back(), {}, {kBool});
    const std::vector<Diagnostic> diagnostics = validate(package);
    REQUIRE(diagnostics.size() == 2);
    CHECK(diagnostics[0].module == 0);
    CHECK(mentions(to_string(diagnostics[1]), "in function f, in module 2"));
}

}  // namespace hugrun::test
