#include <rapidcheck.h>

#include <bit>
#include <cmath>

#include "extension/fail.hpp"
#include "hugrun/graph/builder.hpp"
#include "hugrun/graph/diagnostic.hpp"
#include "tests/graph/io/support.hpp"

namespace hugrun::test {
namespace {

std::size_t below(std::size_t bound) {
    return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bound));
}
std::uint64_t any_bits() { return *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()); }

/// Rich in what the text form and JSON must escape or fence.
std::string any_text() {
    constexpr std::string_view kPieces[] = {"a", "_", "1",  ".",  "-",       "\"", "\\", "#",   ";",
                                            ")", " ", "\n", "\r", {"\0", 1}, "é",  "😀",  "dfg", "r#"};
    std::string text;
    for (std::size_t count = below(5); count > 0; --count) text += kPieces[below(std::size(kPieces))];
    return text;
}

Constant any_constant(int depth) {
    const auto width = static_cast<unsigned>(below(7));
    const auto real = std::bit_cast<double>(any_bits());
    switch (below(depth == 0 ? 5 : 8)) {
        case 0: return Constant::unsigned_integer(any_bits() >> (64 - (1U << width)), width);
        case 1: return Constant::float64(std::isfinite(real) ? real : 1e22);
        case 2: return Constant::string(any_text());
        case 3: return Constant::usize(any_bits());
        case 4: return Constant::error(width, any_text());
        case 5: return Constant::tuple({any_constant(depth - 1), any_constant(depth - 1)});
        default: break;
    }
    const Constant item = any_constant(depth - 1);
    if (below(3) == 0) return Constant::sum(types::option({item.type()}), 1, {item});
    const bool is_list = below(2) == 0;
    const Type type = Registry().type(
        is_list ? "collections.list.List" : "collections.static_array.static_array", {item.type()});
    return Constant::sequence(type, std::vector(below(3), item), is_list ? "" : any_text());
}

/// Adds nodes at random. `wires` holds the copyable values in reach, those of outer regions too.
void fill(RegionBuilder body, Wires wires, int depth) {
    Graph& graph = body.graph();
    Node previous = body.input_node();
    for (std::size_t count = below(5); count > 0; --count) {
        const Wire wire =
            wires.empty() || below(3) == 0 ? body.load(any_constant(2)) : wires[below(wires.size())];
        const Type type = graph.type_of(wire);
        Added added;
        switch (below(depth == 0 ? 2 : 6)) {
            case 0: added = body.add("prelude.Noop", {wire}, {type}); break;
            case 1:
                added = body.call(
                    graph.add_node(Graph::root(), Op::declaration(any_text(), Signature({type}, {type}),
                                                                  Visibility::Private)),
                    {wire});
                break;
            case 2: {
                RegionBuilder inner = body.dfg({wire}, {type});
                fill(inner, wires, depth - 1);
                added = inner.finish(inner.inputs());
                break;
            }
            case 3:
                for (RegionBuilder& branch :
                     body.conditional(body.tag(types::option({type}), 1, {wire}), {}, {type})) {
                    fill(branch, wires, depth - 1);
                    added = branch.finish({wire});
                }
                break;
            case 4: {
                RegionBuilder loop = body.tail_loop({}, {wire}, {});
                fill(loop, wires, depth - 1);
                added = loop.finish({loop.load(Constant::boolean(true)), loop.input(0)});
                break;
            }
            default: {
                CfgBuilder cfg = body.cfg({wire}, {type});
                RegionBuilder block = cfg.block({type}, {{}, {}}, {type});
                fill(block, wires, depth - 1);
                const Node node = block.finish({block.load(Constant::boolean(true)), block.input(0)}).node;
                cfg.branch(node, 0, node);
                cfg.branch(node, 1, cfg.exit());
                added = cfg.finish();
            }
        }
        wires.push_back(added[0]);
        if (below(2) == 0) graph.order(std::exchange(previous, added.node), added.node);
        const Node noted{static_cast<std::uint32_t>(below(graph.node_count()))};
        graph.add_metadata(noted, {Term::string(any_text()), Term::string(std::to_string(count))});
    }
}

Package any_package() {
    Package package{.modules = std::vector<Graph>(1 + below(2))};
    for (Graph& graph : package.modules) {
        const RegionBuilder main = RegionBuilder::function(
            graph, any_text(), Signature(), below(2) == 0 ? Visibility::Public : Visibility::Private);
        fill(main, {}, 2);
        const Node entry{static_cast<std::uint32_t>(below(graph.node_count()))};
        if (graph.op(entry).is_container()) graph.set_entry_point(entry);
    }
    return package;
}

}  // namespace

TEST_CASE("any valid package reads back the same") {
    CHECK(rc::check([] {
        const Package package = any_package();
        RC_ASSERT(is_valid(package));
        for (const Format format : {Format::Binary, Format::Text}) {
            const Package again = read_package(write_package(package, {format, below(2) == 0}));
            RC_ASSERT(outline(again) == outline(package));
        }
    }));
}

TEST_CASE("a damaged file is refused, or is a package that can be checked and written") {
    const Package original = read_package(sample("nodes.txt"));
    const std::string sound = GENERATE_REF(write_package(original, {Format::BareBinary}), sample("nodes.txt"),
                                           sample("constants.txt"), sample("legacy.txt"));
    CHECK(rc::check([&] {
        std::string file = sound;
        // Bytes from elsewhere in the file are likelier than others to mean something.
        for (std::size_t count = 1 + below(2); count > 0; --count)
            file[below(file.size())] = file[below(file.size())];
        Package package;
        try {
            package = read_package(file);
        } catch (const Error& error) {
            for (const Diagnostic& fault : diagnostics_of(error))
                RC_ASSERT(fault.message.find('\n') == std::string::npos);
            return;
        }
        if (is_valid(package)) RC_ASSERT(outline(read_package(write_package(package))) == outline(package));
    }));
}

}  // namespace hugrun::test
