#include "hugrun/graph/views.hpp"

#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/graph_concepts.hpp>
#include <boost/graph/topological_sort.hpp>
#include <random>

#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

BOOST_CONCEPT_ASSERT((boost::BidirectionalGraphConcept<RegionView>));
BOOST_CONCEPT_ASSERT((boost::VertexListGraphConcept<RegionView>));

using Successors = std::vector<std::vector<std::size_t>>;

/// Whether a path of any length leads from one vertex to another without entering `avoided`.
bool reaches(const Successors& successors, std::size_t from, std::size_t to, std::size_t avoided = SIZE_MAX) {
    std::vector<bool> seen(successors.size());
    for (std::vector open = {from}; !open.empty();) {
        const std::size_t here = open.back();
        open.pop_back();
        if (here == avoided || seen[here]) continue;
        seen[here] = true;
        open.insert(open.end(), successors[here].begin(), successors[here].end());
    }
    return seen[to];
}

}  // namespace

TEST_CASE("Boost's algorithms run on a region, and see the edges that enter its nodes") {
    Graph graph;
    const Sketch body(graph, {kBool}, {kBool});
    const Sketch inner = body.nest(Op::dfg({{}, {kBool}}));
    inner.finish({body.add("logic.Not", {body.in()})});
    body.finish({{inner.node, 0}});
    const Hierarchy hierarchy(graph);
    const RegionView view(hierarchy, body.node);

    std::vector<std::uint32_t> last_first;
    boost::topological_sort(view, std::back_inserter(last_first));
    CHECK(last_first == std::vector<std::uint32_t>{1, 2, 3, 0});

    std::vector<int> distances(num_vertices(view));
    std::vector<boost::default_color_type> colours(num_vertices(view));
    boost::queue<std::uint32_t> queue;
    boost::breadth_first_search(
        view, 0U, queue,
        boost::make_bfs_visitor(boost::record_distances(distances.data(), boost::on_tree_edge())),
        colours.data());
    CHECK(distances == std::vector{0, 3, 2, 1});
    CHECK(degree(3, view) == 2);
    CHECK(source(*in_edges(1, view).first, view) == 2);
    CHECK(hierarchy.schedule(body.node) == std::vector{body.input, view.node(3), inner.node, body.output});
}

TEST_CASE("dominance agrees with its definition on random CFGs") {
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        std::vector<std::size_t> branches(1 + random() % 12);
        for (std::size_t& count : branches) count = 1 + random() % 3;
        Graph graph;
        const FlowSketch flow(graph, branches);
        Successors successors(branches.size());
        for (std::size_t from = 0; from < branches.size(); ++from) {
            for (std::uint32_t variant = 0; variant < branches[from]; ++variant) {
                const std::size_t to = random() % (branches.size() + 1);
                flow.branch(from, variant, to < branches.size() ? flow.blocks[to].node : flow.exit);
                if (to < branches.size()) successors[from].push_back(to);
            }
        }
        // A stray branch from inside a block is no path of this CFG.
        const Sketch stray = flow.blocks[random() % branches.size()].nest(Op::block({{}, {kBool}}));
        graph.connect({stray.node, 0}, {flow.blocks[random() % branches.size()].node, 0});

        const Hierarchy hierarchy(graph);
        const Dominance dominance(hierarchy, flow.cfg);
        for (std::size_t a = 0; a < branches.size(); ++a) {
            for (std::size_t b = 0; b < branches.size(); ++b) {
                const bool expected = a != b && reaches(successors, 0, b) && !reaches(successors, 0, b, a);
                REQUIRE(dominance.strictly_dominates(flow.blocks[a].node, flow.blocks[b].node) == expected);
            }
        }
    }
}

TEST_CASE("cycles and schedules agree with their definitions on random regions") {
    std::mt19937 random(2);
    for (int round = 0; round < 500; ++round) {
        Graph graph;
        const Sketch body(graph, {}, {});
        std::vector<Node> nodes(1 + random() % 10);
        for (Node& node : nodes) node = body.add(Op::tag(kBool, 0)).node;
        const auto vertex = [&](Node node) { return node.index - nodes[0].index; };
        Successors successors(nodes.size());
        for (std::size_t edges = random() % 12; edges > 0; --edges) {
            const std::size_t from = random() % nodes.size();
            graph.order(nodes[from], nodes[successors[from].emplace_back(random() % nodes.size())]);
        }

        std::size_t groups = 0;  // Each counted at its first vertex.
        for (std::size_t a = 0; a < nodes.size(); ++a) {
            bool leads =
                std::ranges::any_of(successors[a], [&](std::size_t b) { return reaches(successors, b, a); });
            for (std::size_t b = 0; b < a; ++b)
                leads &= !(reaches(successors, a, b) && reaches(successors, b, a));
            groups += leads ? 1 : 0;
        }
        REQUIRE(codes_of(validate(graph)) == Codes(groups, Code::Cycle));

        const Hierarchy hierarchy(graph);
        for (const std::vector<Node>& cycle : hierarchy.find_cycles(body.node)) {
            for (std::size_t i = 0; i < cycle.size(); ++i) {
                REQUIRE(std::ranges::count(successors[vertex(cycle[i])],
                                           vertex(cycle[(i + 1) % cycle.size()])) > 0);
            }
        }
        const std::vector<Node> order = hierarchy.schedule(body.node);
        REQUIRE((order.size() == nodes.size() + 2) == (groups == 0));
        for (std::size_t later = 2; later < order.size(); ++later) {
            for (std::size_t earlier = 2; earlier < later; ++earlier) {
                REQUIRE_FALSE(reaches(successors, vertex(order[later]), vertex(order[earlier])));
            }
        }
    }
}

}  // namespace hugrun::test
