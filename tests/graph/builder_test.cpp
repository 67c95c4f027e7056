#include "hugrun/graph/builder.hpp"

#include "hugrun/graph/validate.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {

TEST_CASE("the builder refuses wrong wiring and adds nothing") {
    Graph graph;
    RegionBuilder body =
        RegionBuilder::function(graph, "f", Signature({types::qubit(), types::boolean()}, {}));
    const std::uint32_t nodes = graph.node_count();

    const Error wrong_type = error_of([&] { body.add("tket.quantum.H", {body.input(1)}); });
    CHECK(wrong_type.code() == Code::TypeMismatch);
    CHECK(mentions(wrong_type.what(), "tket.quantum.H takes (qubit), found (bool)"));
    CHECK(error_of([&] {
              body.add("tket.quantum.CX", {body.input(0), body.input(0)});
          }).code() == Code::LinearValueCopied);
    CHECK(error_of([&] { body.finish({body.input(1)}); }).code() == Code::TypeMismatch);
    CHECK(graph.node_count() == nodes);

    body.add("tket.quantum.QFree", {body.input(0)});
    body.finish();
    CHECK(validate(graph).empty());
}

}  // namespace hugrun::test
