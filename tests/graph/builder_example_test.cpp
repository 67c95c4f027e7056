#include "tests/graph/builder_example.hpp"

#include "extension/files.hpp"
#include "hugrun/graph/validate.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {

TEST_CASE("the manual's example builds and links a valid graph") {
    const std::string example = read_file(project_file("tests/graph/builder_example.hpp"));
    CHECK(mentions(read_file(project_file("docs/building-graphs.md")), "```cpp\n" + example + "```"));

    const Graph graph = linked();
    CHECK(validate(graph, Severity::Warning).empty());
    CHECK(graph.op(graph.entry_point()).name() == "main");
    const std::vector<Node> flips = graph.find_functions("flip");
    REQUIRE(flips.size() == 1);
    CHECK(graph.op(flips[0]).kind() == OpKind::FuncDefn);
    CHECK(graph.targets({flips[0], 0}).size() == 1);
}

}  // namespace hugrun::test
