#include "extension/fail.hpp"
#include "graph/io/compression.hpp"
#include "hugrun/graph/builder.hpp"
#include "tests/graph/io/support.hpp"

namespace hugrun::test {
namespace {

using namespace std::string_literals;

std::string repeated(std::string_view text, std::size_t count) {
    std::string result;
    while (count-- > 0) result += text;
    return result;
}

/// A function whose Input and Output at the bottom lie `depth` below the root.
Package nested(std::size_t depth) {
    Package package;
    RegionBuilder body = RegionBuilder::function(package.modules.emplace_back(), "main", Signature());
    for (std::size_t level = 2; level < depth; ++level) body = body.dfg({}, {});
    return package;
}

}  // namespace

TEST_CASE("a file that is no envelope is told what it seems to be") {
    using Case = std::pair<std::string, std::string>;
    const auto [file, verdict] = GENERATE(
        Case{"", "the file is empty"}, Case{" \r\n", "the file is empty"},
        Case{"\"\"\"Doc.\"\"\"\nfrom guppylang import guppy\n", "Python source"},
        Case{"{\"a\": 1}", "JSON that holds no HUGR"}, Case{sample("games.json"), "pass it with --extension"},
        Case{"{\"commands\": []}", "pytket circuit"}, Case{"\x1f\x8b\x08\x00"s, "gzip"},
        Case{compress(sample("nodes.txt")), "zstd"}, Case{"PK\x03\x04", "zip archive"},
        Case{"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"},
        Case{"\xff\xfeH\0U\0"s, "UTF-16"}, Case{"H\0U\0G\0"s, "UTF-16"}, Case{"<!DOCTYPE html>", "HTML"},
        Case{"; a comment\n(hugr 0) (mod)", "put `HUGRiHJv(@` before it"}, Case{"SFVHUmlISnYCQQ==", "base64"},
        Case{"b'HUGRiHJv\\x02A'", "Python's printed form"},
        Case{"Output:\n" + sample("nodes.txt"), "other text before it"}, Case{"OPENQASM 2.0;", "OpenQASM"},
        Case{"\0asm\1"s, "WebAssembly"}, Case{"\x80\x04", "binary data"},
        Case{"hello", "text of another kind"});
    const Error error = read_error(file);
    CHECK(error.code() == Code::NotAnEnvelope);
    CHECK(mentions(error.what(), verdict));
}

TEST_CASE("a header that is not known is refused") {
    CHECK(mentions(read_error("HUGRiHJv\x03@x").what(), "unknown format 3"));
    CHECK(mentions(read_error("HUGRiHJv(Bx").what(), "unknown flags 0x42"));
}

TEST_CASE("a package with no modules is refused") {
    const std::string file =
        GENERATE("HUGRiHJv(@(hugr 0)"s, "HUGRiHJv)@[](hugr 0)"s, R"(HUGRiHJv?@{"modules": []})"s);
    CHECK(mentions(read_error(file).what(), "the package has no modules"));
    CHECK(mentions(error_of([] { write_package({}); }).what(), "the package has no modules"));
}

TEST_CASE("every shorter start of a file is refused") {
    const WriteOptions options = GENERATE(WriteOptions{Format::BareBinary}, WriteOptions{Format::Binary},
                                          WriteOptions{Format::Text, true});
    const std::string file = write_package(read_package(sample("legacy.txt")), options);
    for (std::size_t size = 1; size < file.size(); ++size) {
        const Code code = read_error(file.substr(0, size)).code();
        if (code != Code::InvalidDefinition) REQUIRE(code == Code::CorruptPayload);
    }
}

TEST_CASE("each limit admits exactly what it says, in every format") {
    const int format = GENERATE(1, 2, 40, 41, 63);
    const Package package = read_package(sample("legacy.txt"));
    const std::string file =
        format == 63 ? sample("legacy.txt") : write_package(package, {static_cast<Format>(format)});
    const Graph graph = read_package(file).modules[0];
    const Limits tight{.nodes = graph.node_count(), .ports = graph.port_count(), .nesting = 2};
    CHECK(read_package(file, {.limits = tight}).modules.size() == 1);

    using Case = std::pair<std::uint64_t Limits::*, std::string>;
    const auto [limit, name] = GENERATE(Case{&Limits::nodes, "nodes"}, Case{&Limits::ports, "ports"},
                                        Case{&Limits::nesting, "levels of nested nodes"});
    Limits lower = tight;
    --(lower.*limit);
    const Error error = read_error(file, lower);
    CHECK(error.code() == Code::LimitExceeded);
    CHECK(mentions(error.what(), fmt::format("the limit of {} {}", lower.*limit, name)));
    CHECK(read_error(file, {.bytes = file.size() - 1}).code() == Code::LimitExceeded);
}

TEST_CASE("the limit on bytes holds after decompression and unpacking") {
    const std::string payload = "(hugr 0) (mod)" + std::string(3'000'000, ' ');
    const std::string file = "HUGRiHJv(A" + compress(payload);
    CHECK(read_package(file, {.limits = {.bytes = payload.size()}}).modules.size() == 1);
    CHECK(mentions(read_error(file, {.bytes = payload.size() - 1}).what(), "expands past the limit"));

    const std::string packed = write_package(nested(100), {Format::BareBinary});
    CHECK(mentions(read_error(packed, {.bytes = packed.size()}).what(), "the payload unpacks to"));
}

TEST_CASE("nodes may nest far deeper than a stack could follow") {
    constexpr std::size_t kDepth = 50'000;
    const std::string file = write_package(nested(kDepth), {GENERATE(Format::Binary, Format::Text)});
    CHECK(read_package(file, {.limits = {.nesting = kDepth}}).modules[0].node_count() == 3 * kDepth - 2);
    CHECK(mentions(read_error(file).what(), "the limit of 10000 levels"));
}

TEST_CASE("terms and JSON that nest too deep are refused") {
    const std::string file = GENERATE(
        module_text("(meta " + repeated("[", 100'000)), module_text("(meta " + repeated("(a.b ", 100'000)),
        module_text("(meta " + repeated("[", 600) + repeated("]", 600) + ")"),
        "HUGRiHJv?@" + repeated("[", 100'000), "HUGRiHJv)@" + repeated("[", 100'000));
    CHECK(read_error(file).code() == Code::LimitExceeded);
}

}  // namespace hugrun::test
