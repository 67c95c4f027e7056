#include <bit>

#include "extension/fail.hpp"
#include "tests/graph/io/support.hpp"

namespace hugrun::test {
namespace {

std::string replaced(std::string text, std::string_view old, std::string_view fresh) {
    for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += fresh.size()) {
        text.replace(at, old.size(), fresh);
    }
    return text;
}

/// The first argument of the only op in `main`.
Term argument(std::string_view term) {
    const Package package =
        read_package(function_text(fmt::format("((a.op {}) (signature (core.fn [] [])))", term)));
    return package.modules[0].op(Node{4}).arguments()[0];
}

}  // namespace

TEST_CASE("text gives the graph that it spells") {
    const Package package = read_package(sample("nodes.txt"));
    REQUIRE(package.modules.size() == 2);
    CHECK(is_valid(package));
    const Graph& graph = package.modules[0];
    CHECK(graph.metadata(Graph::root(), "name") == "\"première\"");
    CHECK(graph.find_functions("twin").size() == 2);
    CHECK(graph.find_functions("odd name<T>").size() == 1);
    CHECK(graph.op(graph.entry_point()).name() == "main");

    std::vector<Node> body;
    for (const Node child : graph.children(graph.entry_point())) body.push_back(child);
    std::string kinds;
    for (const Node child : body) kinds += to_string(graph.op(child)) + ' ';
    CHECK(kinds == "Input Output Call Call Call LoadFunction CallIndirect Conditional TailLoop CFG ");
    CHECK(graph.sources({body[2], 0}).front().node == graph.find_functions("twin")[0]);
    CHECK(graph.sources({body[2], 1}).front().node == body[3]);
    // The entry block is listed second.
    CHECK(graph.output_count(graph.children(body[9]).front()) == 2);

    const Graph& second = package.modules[1];
    CHECK(second.op(second.entry_point()).kind() == OpKind::Dfg);
}

TEST_CASE("literals have their values") {
    CHECK(argument("18446744073709551615") == Term::nat(UINT64_MAX));
    CHECK(argument("-2.5e-3") == Term::real(-0.0025));
    CHECK(argument("+1.0") == Term::real(1));
    CHECK(argument("1e100") == Term::real(1e100));
    CHECK(argument("-0.0").number() == std::bit_cast<std::uint64_t>(-0.0));
    CHECK(argument(R"("a;b\n\t\r\"\\\u{e9}\u{1F600}")") == Term::string("a;b\n\t\r\"\\é😀"));
    CHECK(argument(R"((bytes "AP8="))") == Term::bytes({"\0\xff", 2}));
    CHECK(argument("[1 [2 3]... [] ...]") == Term::list({Term::nat(1), Term::nat(2), Term::nat(3)}));
    CHECK(argument("(tuple (tuple 1) ... ; a comment\n 2)") == Term::tuple({Term::nat(1), Term::nat(2)}));
    CHECK(argument(R"(r##"x."#y"##)").text() == "x.\"#y");
}

TEST_CASE("a name with no version stands for the newest one that is declared") {
    const std::string use = "(a.op (signature (core.fn [] [])))";
    const auto version = [&](std::string_view imports) {
        return read_package(function_text(use) + std::string(imports))
            .modules[0]
            .op(Node{4})
            .extension_op()
            .version;
    };
    CHECK_FALSE(version("(import a.other@3.0.0)"));
    CHECK((version("(import a.op@0.10.0) (import a.op@0.9.0)") == Version{0, 10, 0}));
    CHECK_FALSE(version("(import a.op@0.10.0) (import a.op)"));
}

TEST_CASE("text survives editors") {
    const std::string text = GENERATE(sample("nodes.txt"), sample("constants.txt"), sample("legacy.txt"),
                                      write_package(read_package(sample("feedback.hugr")), {Format::Text}));
    const std::string expected = outline(read_package(text));
    CHECK(outline(read_package(replaced(text, "\n", "\r\n"))) == expected);
    CHECK(outline(read_package(replaced(text, "\n", "\r"))) == expected);
    CHECK(outline(read_package("\xef\xbb\xbf" + text)) == expected);
    CHECK(outline(read_package("\n  " + text + "\n\n")) == expected);
}

TEST_CASE("a fault in text is given by line and column") {
    using Case = std::tuple<std::string, Code, std::string>;
    const auto [nodes, code, message] = GENERATE(
        Case{"(meta \"é\" é)", Code::CorruptPayload, "line 2, column 11: expected `)`, found `é`"},
        Case{"(meta \"a\xff\")", Code::CorruptPayload, "line 2, column 9: the text is not UTF-8"},
        Case{"(meta\r\n  \"open)", Code::CorruptPayload, "line 3, column 3: this string is never closed"},
        Case{R"((meta "a\q"))", Code::CorruptPayload, "line 2, column 9: a string's escapes are"},
        Case{R"((meta "\u{d800}"))", Code::CorruptPayload, "line 2, column 8: a string's escapes are"},
        Case{R"((meta "\u{100000041}"))", Code::CorruptPayload, "line 2, column 8: a string's escapes are"},
        Case{"(meta r#\"open)", Code::CorruptPayload, "line 2, column 7: this name is never closed"},
        Case{"(meta 18446744073709551616)", Code::CorruptPayload,
             "line 2, column 7: a number must be below 2^64"},
        Case{"(meta 1.0e999)", Code::CorruptPayload, "line 2, column 7: this number is out of the range"},
        Case{"(meta 12ab)", Code::CorruptPayload, "line 2, column 7: expected a term, found `12ab`"},
        Case{"(meta a.b@4294967296.0.0)", Code::CorruptPayload, "line 2, column 10: each part of a version"},
        Case{"(meta (bytes \"@\"))", Code::CorruptPayload, "line 2, column 14: expected base64"},
        Case{"(meta [1 2))", Code::CorruptPayload, "line 2, column 11: expected `]`, found `)`"},
        Case{"(a.op [%0])", Code::CorruptPayload, "line 2, column 11: expected a second list of links"},
        Case{"(a.op [0] [])", Code::CorruptPayload, "line 2, column 8: expected a link"},
        Case{"(import a) (meta 1)", Code::CorruptPayload,
             "line 2, column 13: the keyword `meta` is out of place"},
        Case{"(import a))", Code::CorruptPayload, "line 2, column 11: expected a node, found `)`"},
        Case{"(dfg (block))", Code::CorruptPayload,
             "line 2, column 6: expected a region, such as `(dfg`, or `)`, found `(block`"},
        Case{"(dfg\n (dfg\n", Code::CorruptPayload,
             "line 4, column 1: expected `)` to close what opens at line 3, column 2"},
        Case{"(import a)\n(import a)", Code::DuplicateName,
             "line 3, column 9: a is already declared at line 2, column 1"},
        Case{"(declare-func public f (param ?a core.nat) (param ?a core.nat) _)", Code::InvalidVariable,
             "line 2, column 51: ?a is already a parameter"},
        Case{"\n  (declare-func f (core.fn [] []))", Code::MalformedModel,
             "line 3, column 3, in the module, at f: the function f is neither"});
    const Error error = read_error(module_text(nodes));
    CHECK(error.code() == code);
    CHECK(mentions(error.what(), message));
}

TEST_CASE("positions count the header and the definitions") {
    CHECK(mentions(read_error("HUGRiHJv(@(hugr 1)").what(), "line 1, column 17: hugrun reads version 0"));
    CHECK(mentions(read_error("HUGRiHJv)@[\n](hugr 0) (nod)").what(), "line 2, column 11: expected `(mod)`"));
    CHECK(mentions(read_error("HUGRiHJv)@(hugr 0) (mod)").what(), "format 41 starts with a JSON list"));
    CHECK(mentions(read_error(module_text("(mod) (a.op)")).what(), "module 1, line 2, column 7"));
}

}  // namespace hugrun::test
