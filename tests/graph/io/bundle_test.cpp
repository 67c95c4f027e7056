#include "graph/io/bundle.hpp"

#include "tests/support/test.hpp"

namespace hugrun::test {

TEST_CASE("only definitions whose name and version are built in are skipped") {
    const std::string known =
        R"({"operations": {"name": "x", "a": [",", "\"]"]}, "version" : "0.2.0", "name": "tket.gpu"})";
    const std::string newer = R"({"name": "tket.gpu", "version": "0.2.1"})";
    const std::string nested = R"({"types": {"name": "tket.gpu"}, "name": "mine", "version": "0.2.0"})";
    CHECK(without_built_in("[" + known + "]\n") == "[]");
    CHECK(without_built_in("[" + newer + ",\r\n" + known + ", " + nested + "]") ==
          "[" + newer + "," + nested + "]");
    for (std::size_t length = 0; length <= known.size() + 1; ++length) {
        CHECK_FALSE(without_built_in(("[" + known).substr(0, length)));
    }
}

}  // namespace hugrun::test
