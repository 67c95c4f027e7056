#include <set>

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "tests/graph/io/support.hpp"

namespace hugrun::test {
namespace {

/// The sample with one change.
std::string legacy(std::string_view old, std::string_view fresh) {
    std::string text = sample("legacy.txt");
    return text.replace(text.find(old), old.size(), fresh);
}

constexpr std::string_view kBareDataflow = R"({"version": "live", "nodes": [
    {"parent": 0, "op": "DFG", "signature": {"input": [{"t": "Q"}], "output": [{"t": "Q"}], "runtime_reqs": []}},
    {"parent": 0, "op": "Input", "types": [{"t": "Q"}]},
    {"parent": 0, "op": "Output", "types": [{"t": "Q"}]},
    {"parent": 0, "op": "Extension", "extension": "tket2.quantum", "name": "H",
     "signature": {"input": [{"t": "Q"}], "output": [{"t": "Q"}], "runtime_reqs": []}}],
    "edges": [[[1, 0], [3, 0]], [[3, 0], [2, 0]], [[1, 1], [3, 1]]], "metadata": [{"k": 1}]})";

}  // namespace

TEST_CASE("a legacy package keeps its node numbers") {
    const Package package = read_package(sample("legacy.txt"));
    const Graph& graph = package.modules.at(0);
    CHECK(is_valid(package));
    CHECK(package.extensions.at(0)->name() == "games");
    CHECK(graph.entry_point() == Node{1});
    CHECK(graph.targets({Node{4}, 0}).size() == 2);
    CHECK(graph.op(Node{4}).value().number() == 7);
    CHECK(graph.targets({Node{7}, 1}).front() == InPort{Node{5}, 1});
    CHECK(graph.metadata(Node{2}, "on") == "\"input\"");
    CHECK(graph.op(Node{10}).visibility() == Visibility::Public);
    CHECK((graph.requirements()[0] == Requirement{"games", {1, 2, 0}}));
    CHECK(outline(read_package(sample("legacy.txt").substr(10))) == outline(package));
}

TEST_CASE("the samples hold the same ops as upstream writes them in JSON") {
    const auto ops = [](const Package& package) {
        std::multiset<std::string> labels;
        for (const Graph& graph : package.modules) {
            for (Node node; node.index < graph.node_count(); ++node.index) {
                const Op& op = graph.op(node);
                labels.insert(to_string(op) + to_string(op.signature()) + to_string(op.scheme()) +
                              to_string(op.arguments()));
            }
        }
        return labels;
    };
    const std::string name = GENERATE("nodes", "constants");
    const Package package = read_package(sample(name + ".json"));
    CHECK(is_valid(package));
    CHECK(ops(package) == ops(read_package(sample(name + ".txt"))));
}

TEST_CASE("a root that is no module is wrapped in one") {
    const Package package = read_package(kBareDataflow);
    const Graph& graph = package.modules.at(0);
    CHECK(is_valid(package));
    CHECK(graph.op(graph.entry_point()).kind() == OpKind::Dfg);
    CHECK(graph.op(graph.parent(graph.entry_point())).name() == "main");
    CHECK(graph.metadata(graph.entry_point(), "k") == "1");
    CHECK(graph.op(Node{7}).name() == "tket.quantum.H");
}

TEST_CASE("an op of a pre-release file that fits no definition says so") {
    std::string text(kBareDataflow);
    const Error error = read_error(text.replace(text.find("\"H\""), 3, "\"QFree\""));
    CHECK(error.code() == Code::UnsupportedFormat);
    CHECK(mentions(error.what(), "pre-release"));
}

TEST_CASE("a carried definition may date from when arrays were copyable") {
    const std::string old_op =
        R"("operations": {"show": {"name": "show", "signature": {"params": [], "body": {
        "output": [], "input": [{"t": "Opaque", "extension": "collections.array", "id": "array", "bound": "C",
        "args": [{"tya": "BoundedNat", "n": 1}, {"tya": "Type", "ty": {"t": "I"}}]}]}}}, )";
    CHECK(is_valid(read_package(legacy(R"("operations": {)", old_op))));
}

TEST_CASE("a fault in a legacy package is given by its path") {
    using Case = std::tuple<std::string, std::string, std::string>;
    const auto [old, fresh, message] = GENERATE(
        Case{"\"live\"", "\"v2\"", "the version \"v2\", so it is in a pre-release format"},
        Case{"\"parent\": 0", "\"parent\": 1", "$.modules[0].nodes[0].parent: the first node is the root"},
        Case{"\"parent\": 1", "\"parent\": 2", "$.modules[0].nodes[2].parent: a parent must come before"},
        Case{"\"Module\"", "\"Input\"", "$.modules[0].nodes[0]: Input cannot be the root"},
        Case{"\"LoadConstant\"", "\"Lift\"", "$.modules[0].nodes[5].op: \"Lift\" is not an op"},
        Case{"\"tag\": 1", "\"tag\": 2", "$.modules[0].nodes[8]: bool has no variant 2"},
        Case{"\"size\": 2", "\"size\": 1000000", "a unit sum has at most 4096 variants"},
        Case{"\"Public\"", "\"public\"", "$.modules[0].nodes[1].visibility: expected \"Public\""},
        Case{"[7, 0]]", "[70, 0]]", "$.modules[0].edges[0][1][0]: there is no such node"},
        Case{"[7, 0]]", "[7, 4294967296]]", "$.modules[0].edges[0]: node 7 (games.flip) has no input"},
        Case{"[7, null]", "[3, null]", "$.modules[0].edges[6]: node 3 (Output) has no order output"},
        Case{"[7, null]", "[4, null]", "$.modules[0].edges[6]: node 4 (Const) has no order output"},
        Case{"\"entrypoint\": 1", "\"entrypoint\": -1", "$.modules[0].entrypoint: expected a whole number"},
        Case{"\"entrypoint\": 1", "\"entrypoint\": 1, \"entrypoint\": 2", "\"entrypoint\" is given twice"},
        Case{"\"entrypoint\": 1", "\"entrypoint\" 1", "line 3, column 16"});
    CHECK(mentions(read_error(legacy(old, fresh)).what(), message));
}

TEST_CASE("JSON is given back with its order and every digit") {
    const std::string text =
        R"({"z":[1,-2,0.1000000000000000055511,123456789012345678901234567890,{}],"a":"é\n\"","":null})";
    const JsonDocument document(" " + text, Code::CorruptPayload, "it");
    CHECK(document.root().dump() == text);
    const std::vector<JsonView> numbers = document.root()["z"].items();
    CHECK(numbers[1].integer() == -2);
    CHECK(numbers[2].real() == 0.1);
    CHECK(mentions(error_of([&] { numbers[3].nat(); }).what(), "it, at $.z[3]: expected a whole number"));
    CHECK(mentions(error_of([] {
                       JsonDocument({"[]\0[", 4}, Code::CorruptPayload, "it").root();
                   }).what(),
                   "byte 2 is zero"));
}

}  // namespace hugrun::test
