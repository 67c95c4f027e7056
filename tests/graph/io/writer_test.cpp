#include <cmath>
#include <filesystem>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "hugrun/graph/builder.hpp"
#include "tests/graph/io/support.hpp"

namespace hugrun::test {
namespace {

/// A package whose `main` has no inputs or outputs.
struct Program {
    Program() = default;
    Program(const Program&) = delete;

    Package package{.modules = std::vector<Graph>(1)};
    Graph& graph = package.modules[0];
    RegionBuilder main = RegionBuilder::function(graph, "main", Signature(), Visibility::Public);

    void check_round_trip(Format format) const {
        CHECK(outline(read_package(write_package(package, {format}))) == outline(package));
    }
    Error error(Format format = Format::Binary) const {
        return error_of([&] { write_package(package, {format}); });
    }
};

/// A pair of pairs and so on, with 2^`levels` leaves.
Constant doubled(int levels) {
    Constant value = Constant::usize(1);
    while (levels-- > 0) value = Constant::tuple({value, value});
    return value;
}

Type list_of(const Type& item) { return Registry().type("collections.list.List", {item}); }

std::string names(const Package& package) {
    std::string text;
    for (const auto& extension : definitions_to_carry(package)) text += extension->name() + ' ';
    return text;
}

}  // namespace

TEST_CASE("every sample survives every format") {
    const char* name = GENERATE("nodes.txt", "constants.txt", "legacy.txt", "feedback.hugr", "contexts.hugr",
                                "debug_lines.hugr", "lists.hugr");
    const WriteOptions options{GENERATE(from_range(std::begin(kFormats), std::end(kFormats))),
                               GENERATE(false, true)};
    CAPTURE(name, options.format, options.compress);
    const Package original = read_package(sample(name));
    const std::string file = write_package(original, options);
    CHECK(file.substr(0, 10) ==
          fmt::format("HUGRiHJv{}{}", static_cast<char>(options.format), options.compress ? 'A' : '@'));

    ReadOptions reading;
    if (!carries_definitions(options.format)) {
        for (const auto& extension : original.extensions) reading.registry.add(extension);
    }
    const Package again = read_package(file, reading);
    CHECK(outline(again) == outline(original));
    CHECK((write_package(again, options) == file));
    REQUIRE(again.extensions.size() ==
            (carries_definitions(options.format) ? original.extensions.size() : 0));
    for (std::size_t i = 0; i < again.extensions.size(); ++i)
        CHECK(again.extensions[i]->to_json() == original.extensions[i]->to_json());
}

TEST_CASE("metadata that is not JSON is written as it was read") {
    const std::string text =
        write_package(read_package(write_package(read_package(sample("nodes.txt")))), {Format::BareText});
    CHECK(mentions(
        text,
        R"((notes.tool@1.2.3 "line\none \"quoted\" \\ \u{1}" 7 -2.5e-07 (bytes "AAH/") _ [1 [2 3] ...] (tuple (tuple) ...)))"));
    CHECK(mentions(text, "(notes.about ?_0 _2)"));
    CHECK(mentions(text, "(meta (core.title \"a call\"))"));
}

TEST_CASE("the place of a constant that nothing loads does not change the bytes") {
    Program program;
    program.graph.add_node(Graph::root(), Op::constant(Constant::boolean(true)));
    program.graph.add_node(Graph::root(), Op::declaration("later", Signature()));
    const std::string file = write_package(program.package);
    CHECK((write_package(read_package(file)) == file));
}

TEST_CASE("a title in a function's body does not rename it") {
    const Package package = read_package(function_text("(meta (core.title \"other\"))"));
    CHECK(read_package(write_package(package)).modules[0].op(Node{1}).name() == "main");
}

TEST_CASE("a type is not given a version that lacks it") {
    ReadOptions options;
    std::string newer = sample("games.json");
    options.registry.add(Extension::from_json(newer));
    newer.replace(newer.find("1.2.0"), 5, "2.0.0");
    for (int i = 0; i < 2; ++i) newer.replace(newer.find("coin"), 4, "dice");
    options.registry.add(Extension::from_json(newer));
    const std::string row = "[games.coin@1.2.0 games.dice]";
    const Package package =
        read_package(module_text("(declare-func public f (core.fn " + row + " []))"), options);
    CHECK(mentions(write_package(package, {Format::BareText}), row));
}

TEST_CASE("names that clash or cannot be bare are kept") {
    Program program;
    for (const char* name : {"", "_", "_1", "_2", "dfg", "fn", "core.fn", "prelude.qubit", "a\"#\"##",
                             "two words", "-1.0", "é", "twice", "twice"}) {
        program.main.call(program.graph.add_node(Graph::root(), Op::declaration(name, Signature())));
        program.graph.add_node(Graph::root(),
                               Op::declaration(name, Signature({types::qubit()}, {}), Visibility::Private));
    }
    for (int i = 0; i < 2; ++i) program.graph.add_node(Graph::root(), Op::alias("twice", types::usize()));
    program.check_round_trip(GENERATE(Format::Binary, Format::Text));
}

TEST_CASE("the definitions that a package needs travel with it") {
    Program program;
    program.main.add("logic.Not", {program.main.load(Constant::boolean(true))});
    CHECK(names(program.package).empty());
    program.main.add("tket.quantum.QFree", program.main.add("tket.quantum.QAlloc").outputs);
    CHECK(names(program.package) == "tket.quantum tket.measurement tket.rotation ");

    const std::string bare = write_package(read_package(sample("legacy.txt")), {Format::BareText});
    CHECK_FALSE(is_valid(read_package(bare)));
    ReadOptions options;
    options.registry.add(Extension::from_json(sample("games.json")));
    CHECK(is_valid(read_package(write_package(read_package(bare, options)))));
}

TEST_CASE("shared terms stay shared in binary, and text refuses to spell them out") {
    Program program;
    program.main.load(doubled(100));
    const std::string file = write_package(program.package);
    CHECK(file.size() < 20'000);
    const Package again = read_package(file);
    CHECK(is_valid(again));
    CHECK(again.modules[0].type_of(OutPort{Node{4}, 0}) == doubled(100).type());
    CHECK(program.error(Format::Text).code() == Code::LimitExceeded);
}

TEST_CASE("a constant in JSON refuses to spell out shared parts") {
    Program program;
    const Constant item = doubled(100);
    program.main.load(
        Constant::sequence(list_of(item.type()), GENERATE_REF(std::vector{item}, std::vector<Constant>{})));
    CHECK(program.error().code() == Code::LimitExceeded);
}

TEST_CASE("the deepest term survives") {
    Program program;
    const bool is_list = GENERATE(false, true);
    Type type = types::usize();
    // A function and its row take two levels, and a tuple takes two.
    for (std::size_t depth = 3; depth + 2 <= kMaxTermDepth; depth += 2)
        type = is_list ? list_of(list_of(type)) : types::tuple({type});
    program.graph.add_node(Graph::root(), Op::declaration("deep", Signature({type}, {})));
    program.check_round_trip(GENERATE(Format::Binary, Format::Text));
}

TEST_CASE("writing keeps to its limit on bytes") {
    const Package package = read_package(sample("nodes.txt"));
    const Format format = GENERATE(Format::Binary, Format::Text);
    const std::size_t size = write_package(package, {format}).size();
    CHECK(error_of([&] { write_package(package, {format, true, size - 1}); }).code() == Code::LimitExceeded);
}

TEST_CASE("an invalid graph is written as it is, where the model can say it") {
    Program program;
    const Wire qubit = program.main.add("tket.quantum.QAlloc")[0];
    for (int i = 0; i < 2; ++i) {
        program.graph.connect(
            qubit, {program.graph.add_node(program.main.container(), Registry().op("logic.And")), 0});
    }
    program.check_round_trip(GENERATE(Format::Binary, Format::Text));
}

TEST_CASE("what no format can say is refused by node") {
    Program program;
    Graph& graph = program.graph;
    const Node main = program.main.container();
    SECTION("a call of nothing") {
        graph.add_node(main, Op::call({}, {}, {}));
        CHECK(mentions(program.error().what(),
                       "cannot write node 4 (Call), in function main: its static input has 0 sources"));
    }
    SECTION("a container with no body") {
        graph.add_node(main, Op::dfg({}));
        CHECK(program.error().code() == Code::WrongChildren);
    }
    SECTION("a second Input") {
        graph.add_node(main, Op::input({}));
        CHECK(program.error().code() == Code::WrongParent);
    }
    SECTION("an order edge into another region") {
        graph.order(program.main.input_node(), program.main.dfg({}, {}).output_node());
        CHECK(program.error().code() == Code::OutOfScope);
    }
    SECTION("a value from another function") {
        const RegionBuilder other = RegionBuilder::function(graph, "other", Signature({}, {types::usize()}));
        graph.connect(program.main.load(Constant::usize(1)), {other.output_node(), 0});
        CHECK(program.error().code() == Code::OutOfScope);
    }
    SECTION("a variable of no function") {
        graph.add_node(main, ExtensionOp{"a.op", {}, {Term::variable(0, Term::nat_kind())}, {}});
        CHECK(program.error().code() == Code::InvalidVariable);
    }
    SECTION("a string that is not UTF-8") {
        program.main.load(Constant::string("\xff"));
        CHECK(program.error().code() == Code::Unsupported);
    }
    SECTION("a float that only the binary form holds") {
        graph.add_node(main, ExtensionOp{"a.op", {}, {Term::real(INFINITY)}, {}});
        program.check_round_trip(Format::Binary);
        CHECK(program.error(Format::Text).code() == Code::Unsupported);
    }
}

TEST_CASE("saving replaces the file behind a link and keeps its permissions") {
    namespace fs = std::filesystem;
    const ScratchFolder folder;
    const std::string target = folder.write("target", "old");
    const std::string link = folder.path() + "/link";
    fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink(target, link);
    const Program program;
    save_package(program.package, link);
    CHECK(fs::is_symlink(link));
    CHECK(read_file(target) == write_package(program.package));
    CHECK(fs::status(target).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
    CHECK(error_of([&] { save_package(program.package, folder.path()); }).code() == Code::UnwritableFile);
    CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 2);
}

}  // namespace hugrun::test
