#include "hugrun/graph/link.hpp"

#include "extension/fail.hpp"
#include "graph/io/quoted_terms.hpp"
#include "graph/source_lines.hpp"
#include "hugrun/graph/builder.hpp"
#include "tests/graph/io/support.hpp"
#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

Node define(Graph& graph, std::string name, std::optional<Node> callee = {},
            Visibility visibility = Visibility::Public) {
    RegionBuilder body = RegionBuilder::function(graph, std::move(name), Signature(), visibility);
    if (callee) body.call(*callee);
    return body.finish().node;
}

Node declare(Graph& graph, std::string name, Scheme scheme = {}) {
    return ModuleBuilder(graph).declare(std::move(name), std::move(scheme));
}

/// The function that the one call in `caller` is joined to.
Node callee_of(const Graph& graph, std::string_view caller) {
    const Node call = *std::next(graph.children(graph.find_functions(caller).at(0)).begin(), 2);
    return graph.sources({call, 0}).front().node;
}

std::vector<Diagnostic> faults_of(std::span<const Package> packages) {
    try {
        link(packages);
    } catch (const Rejected& rejected) {
        return diagnostics_of(rejected);
    }
    return {};
}

/// A package whose one function applies the op `ext.op` of its own extension, naming no version.
Package using_extension(std::string_view version, std::string_view bound, const Row& outputs) {
    Package package{
        .extensions = {Extension::from_json(fmt::format(
            R"({{"name":"ext","version":"{}","types":{{"t":{{"extension":"ext","name":"t","params":[],"description":"",)"
            R"("bound":{{"b":"Explicit","bound":"{}"}}}}}},"operations":{{"op":{{"extension":"ext","name":"op","description":"",)"
            R"("binary":false,"signature":{{"params":[],"body":{{"input":[],"output":[{}]}}}}}}}}}})",
            version, bound, outputs.empty() ? "" : R"({"t":"I"})"))}};
    const auto registry = std::make_shared<Registry>();
    registry->add(package.extensions[0]);
    RegionBuilder::function(package.modules.emplace_back(registry), "f", Signature())
        .add(raw_op("ext.op", {}, {{}, outputs}));
    return package;
}

}  // namespace

TEST_CASE("linking joins calls to definitions, before or after them, and keeps the rest") {
    Package package{.modules = std::vector<Graph>(3)};
    Graph& first = package.modules[0];
    Graph& second = package.modules[1];
    Graph& third = package.modules[2];
    define(first, "even", declare(first, "odd"));
    define(first, "a", declare(first, "missing"));
    define(first, "b", define(first, "helper", {}, Visibility::Private));
    define(second, "odd", declare(second, "even"));
    second.set_entry_point(define(second, "c", declare(second, "missing")));
    define(third, "d", define(third, "helper", {}, Visibility::Private));
    define(third, "e", declare(third, "helper"));
    define(third, "f", ModuleBuilder(third).declare("odd", {}, Visibility::Private));

    const Graph linked = link(package);
    CHECK(validate(linked).empty());
    CHECK(linked.op(linked.entry_point()).name() == "c");
    CHECK(callee_of(linked, "even") == linked.find_functions("odd").at(0));
    CHECK(linked.op(callee_of(linked, "even")).kind() == OpKind::FuncDefn);
    CHECK(std::vector{callee_of(linked, "odd")} == linked.find_functions("even"));
    CHECK(callee_of(linked, "a") == callee_of(linked, "c"));
    CHECK(callee_of(linked, "b") != callee_of(linked, "d"));
    for (const char* caller : {"a", "e", "f"})
        CHECK(linked.op(callee_of(linked, caller)).kind() == OpKind::FuncDecl);
    CHECK(link(package, {.keep_entry_point = false}).entry_point() == Graph::root());
}

TEST_CASE("linking one module changes nothing") {
    Package package = read_package(sample(GENERATE("nodes.txt", "constants.txt", "lists.hugr")));
    package.modules.resize(1);
    const Package once{{link(package)}, package.extensions};
    CHECK(once.modules[0].node_count() == package.modules[0].node_count());
    CHECK(once.modules[0].edge_count() == package.modules[0].edge_count());
    CHECK(outline(once) == outline(package));
}

TEST_CASE("linking reports every conflict, with its module") {
    std::vector<Package> packages{{std::vector<Graph>(2)}, {std::vector<Graph>(1)}};
    Graph& first = packages[0].modules[1];
    Graph& second = packages[1].modules[0];
    first.set_entry_point(define(first, "twice"));
    define(first, "typed");
    declare(first, "generic", {Signature(), {Term::nat_kind()}});
    second.set_entry_point(define(second, "twice"));
    declare(second, "typed", Signature({kQubit}, {}));
    declare(second, "generic");

    const std::vector<Diagnostic> faults = faults_of(packages);
    REQUIRE(codes_of(faults) == Codes{Code::DuplicateName, Code::SignatureMismatch, Code::SignatureMismatch,
                                      Code::InvalidEntryPoint});
    CHECK(faults[1].message ==
          "typed is declared here as (qubit) -> (), but defined in module 1 as () -> ()");
    for (const Diagnostic& fault : faults) CHECK(fault.module == 2);

    Sketch(second, {kQubit}, {});
    REQUIRE(codes_of(faults_of(packages)) == Codes{Code::LinearValueDropped});
    CHECK(faults_of(packages)[0].module == 2);
}

TEST_CASE("linked modules may differ in an extension's ops, but not in its types") {
    const Row number{types::usize()};
    const auto conflict = [](const Package& a, const Package& b) {
        const std::vector<Diagnostic> faults = faults_of(std::vector{a, b});
        return faults.empty() ? "" : faults[0].message;
    };
    const Package base = using_extension("1.0.0", "C", {});
    CHECK(conflict(base, using_extension("1.0.0", "C", {})).empty());
    CHECK(validate(link(std::vector{base, using_extension("2.0.0", "C", number)})).empty());
    CHECK(conflict(base, using_extension("1.0.0", "C", number)) ==
          "extension ext 1.0.0 differs in op from version 1.0.0 in module 0");
    CHECK(conflict(base, using_extension("2.0.0", "A", {})) ==
          "extension ext 2.0.0 differs in t from version 1.0.0 in module 0");
    CHECK(mentions(conflict(base, using_extension("1.1.0", "C", number)), "in version 1.1.0"));

    std::vector<Package> pair{base, using_extension("2.0.0", "C", {})};
    pair[0].modules[0].require({"ext", {1, 0, 0}});
    pair[1].modules[0].require({"ext", {2, 0, 0}});
    CHECK(conflict(pair[0], pair[1]) ==
          "its types need extension ext 2.0.0, and those of module 0 need 1.0.0");
}

TEST_CASE("a variant's name still finds the function of its own module") {
    Package package{std::vector<Graph>(2)};
    for (Graph& graph : package.modules) {
        const Node function = define(graph, "f", {}, Visibility::Private);
        define(graph, "undo", {}, Visibility::Private);
        graph.add_metadata(function, {Term::string("tket.daggered"), Term::string(R"("undo")")});
        graph.add_metadata(function, {Term::string("tket.controlled"), Term::string(R"(["undo","other"])")});
    }
    const Graph linked = link(package);
    const std::vector<Node> functions = linked.find_functions("f");
    CHECK(linked.metadata(functions.at(0), "tket.daggered") == R"("undo")");
    CHECK(linked.metadata(functions.at(1), "tket.daggered") == R"("undo#1")");
    CHECK(linked.metadata(functions[1], "tket.controlled") == R"(["undo#1","other"])");
    CHECK(linked.find_functions("undo").size() == 1);
    CHECK(linked.find_functions("undo#1").at(0) > functions[1]);
}

TEST_CASE("metadata that points into a module follows it") {
    const auto reference = [](std::uint64_t namesakes) {
        return Term::list(
            {Term::opaque(quoted::kFunction, {Term::string("f"), Term::nat(namesakes)}, Bound::Copyable)});
    };
    Package package;
    for (const char* name : {"a", "b"}) {
        Graph& graph = package.modules.emplace_back();
        const Node function = define(graph, "f", {}, Visibility::Private);
        const auto add = [&](Node node, std::string_view key, const std::string& json) {
            graph.add_metadata(node, {Term::string(key), Term::string(json)});
        };
        add(Graph::root(), "name", fmt::format("\"{}\"", name));
        add(Graph::root(), "core.used_extensions",
            fmt::format(R"([{{"name":"logic"}},{{"name":"{}"}}])", name));
        add(Graph::root(), "core.debug_info",
            fmt::format(R"({{"kind":"compile_unit","filename":0,"file_table":["std.py","{}.py"]}})", name));
        add(function, "core.debug_info", R"({"kind":"subprogram","file":1,"line_no":7})");
        graph.add_metadata(function, {Term::string(""), Term::string(""), reference(0)});
    }
    const Graph linked = link(package);
    const std::vector<Node> functions = linked.find_functions("f");
    CHECK(linked.metadata(Graph::root(), "name") == "\"a\"");
    CHECK(linked.metadata(Graph::root(), "core.used_extensions") ==
          R"([{"name":"logic"},{"name":"a"},{"name":"b"}])");
    for (const std::size_t i : {0, 1}) {
        CHECK(SourceLines(linked).find(functions.at(i)) == SourceLine{i == 0 ? "a.py" : "b.py", 7});
        CHECK((*++linked.metadata(functions[i]).begin()).other == reference(i));
    }
}

}  // namespace hugrun::test
