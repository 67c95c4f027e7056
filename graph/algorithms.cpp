// Order, cycles and dominance, over `RegionView`. One file, since Boost.Graph is slow to compile.

#include <boost/context/fiber.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/dominator_tree.hpp>
#include <boost/graph/strong_components.hpp>
#include <boost/range/iterator_range_core.hpp>
#include <queue>

#include "hugrun/graph/views.hpp"

namespace hugrun {
namespace {

using Vertex = RegionView::vertex_descriptor;
using Edge = RegionView::edge_descriptor;

template <class Value>
auto by_vertex(std::vector<Value>& values) {
    return boost::make_iterator_property_map(values.begin(), boost::typed_identity_property_map<Vertex>());
}

struct BackEdgeFinder : boost::default_dfs_visitor {
    bool* found;

    void back_edge(Edge /*edge*/, const RegionView& /*view*/) const { *found = true; }
};

/// Keeps the first cycle that the search closes in each strong component.
class CycleFinder : public boost::default_dfs_visitor {
  public:
    struct State {
        std::vector<Vertex> components;
        std::vector<bool> has_cycle;  // By component.
        std::vector<Node> path;
        std::vector<std::vector<Node>> cycles;
    };

    explicit CycleFinder(State& state) : state_(&state) {}

    void discover_vertex(Vertex vertex, const RegionView& view) const {
        state_->path.push_back(view.node(vertex));
    }
    void finish_vertex(Vertex /*vertex*/, const RegionView& /*view*/) const { state_->path.pop_back(); }
    void back_edge(Edge edge, const RegionView& view) const {
        const Vertex component = state_->components[edge.target];
        if (state_->has_cycle[component]) return;
        state_->has_cycle[component] = true;
        const auto start = std::find(state_->path.rbegin(), state_->path.rend(), view.node(edge.target));
        state_->cycles.emplace_back(std::prev(start.base()), state_->path.end());
    }

  private:
    State* state_;
};

struct PostOrder : boost::default_dfs_visitor {
    std::vector<Node>* order;

    void finish_vertex(Vertex vertex, const RegionView& view) const { order->push_back(view.node(vertex)); }
};

std::vector<Vertex> immediate_dominators(const RegionView& view) {
    const std::size_t count = num_vertices(view);
    std::vector<Vertex> dominators(count, RegionView::null_vertex());
    // The short form of this call numbers unvisited vertices 0, and so mistakes them for the entry.
    std::vector<Vertex> numbers(count, RegionView::null_vertex());
    std::vector<Vertex> parents(count, RegionView::null_vertex());
    std::vector<Vertex> by_number(count, RegionView::null_vertex());
    const auto compute = [&] {
        boost::lengauer_tarjan_dominator_tree(view, Vertex{0}, get(boost::vertex_index, view),
                                              by_vertex(numbers), by_vertex(parents), by_number,
                                              by_vertex(dominators));
    };
    // Its path compression recurses once per block of a loop, so a long one gets a stack to match.
#ifdef NDEBUG
    constexpr std::size_t kFrameBytes = 512;
#else
    constexpr std::size_t kFrameBytes = 2048;  // A sanitizer's frames are the largest.
#endif
    if (count * kFrameBytes < 1 << 20) {
        compute();
    } else {
        std::exception_ptr failure;
        boost::context::fiber(std::allocator_arg,
                              boost::context::fixedsize_stack((1 << 20) + count * kFrameBytes),
                              [&](boost::context::fiber&& caller) {
                                  try {
                                      compute();
                                  } catch (const std::exception&) {
                                      failure = std::current_exception();
                                  }
                                  return std::move(caller);
                              })
            .resume();
        if (failure) std::rethrow_exception(failure);
    }
    return dominators;
}

}  // namespace

std::vector<Node> Hierarchy::schedule(Node container) const {
    // Boost's topological sort cannot break ties by position.
    const RegionView view(*this, container);
    std::vector<std::uint32_t> waiting(num_vertices(view));
    const auto successors = [&](Vertex vertex) {
        return boost::make_iterator_range(out_edges(vertex, view));
    };
    for (Vertex vertex = 0; vertex < waiting.size(); ++vertex) {
        for (const Edge edge : successors(vertex)) ++waiting[edge.target];
    }
    std::vector<Node> order;
    order.reserve(waiting.size());
    std::priority_queue<Vertex, std::vector<Vertex>, std::greater<>> passed_over;
    for (Vertex next = 0; next < waiting.size(); ++next) {
        if (waiting[next] == 0) passed_over.push(next);
        while (!passed_over.empty()) {
            const Vertex vertex = passed_over.top();
            passed_over.pop();
            order.push_back(view.node(vertex));
            for (const Edge edge : successors(vertex)) {
                if (--waiting[edge.target] == 0 && edge.target <= next) passed_over.push(edge.target);
            }
        }
    }
    return order;
}

std::vector<std::vector<Node>> Hierarchy::find_cycles(Node container) const {
    const RegionView view(*this, container);
    std::vector<boost::default_color_type> colours(num_vertices(view));
    // One plain search decides the usual case, in which there is none.
    bool has_cycle = false;
    boost::depth_first_search(view, BackEdgeFinder{{}, &has_cycle}, by_vertex(colours));
    if (!has_cycle) return {};

    CycleFinder::State state{.components = std::vector<Vertex>(colours.size())};
    state.has_cycle.resize(boost::strong_components(view, by_vertex(state.components)));
    boost::depth_first_search(view, CycleFinder(state), by_vertex(colours));
    return std::move(state.cycles);
}

std::vector<Node> Hierarchy::reachable_blocks(Node cfg) const {
    const RegionView view(*this, cfg);
    std::vector<Node> order;
    std::vector<boost::default_color_type> colours(num_vertices(view));
    if (!colours.empty())
        boost::depth_first_visit(view, Vertex{0}, PostOrder{{}, &order}, by_vertex(colours));
    std::ranges::reverse(order);
    return order;
}

Dominance::Dominance(const Hierarchy& hierarchy, Node cfg)
    : hierarchy_(&hierarchy), subtrees_(hierarchy.children(cfg).size()) {
    const std::vector<Vertex> dominators = immediate_dominators(RegionView(hierarchy, cfg));
    const std::vector<Node> order = hierarchy.reachable_blocks(cfg);
    for (std::size_t i = order.size(); i-- > 0;) {
        const Vertex block = hierarchy.position(order[i]);
        ++subtrees_[block].size;
        if (i > 0) subtrees_[dominators[block]].size += subtrees_[block].size;
    }
    std::vector<std::uint32_t> used(subtrees_.size(), 1);
    for (std::size_t i = 1; i < order.size(); ++i) {
        const Vertex block = hierarchy.position(order[i]);
        subtrees_[block].begin = subtrees_[dominators[block]].begin + used[dominators[block]];
        used[dominators[block]] += subtrees_[block].size;
    }
}

bool Dominance::strictly_dominates(Node block, Node other) const {
    const Interval outer = subtrees_[hierarchy_->position(block)];
    const Interval inner = subtrees_[hierarchy_->position(other)];
    return inner.size > 0 && outer.begin < inner.begin && inner.begin < outer.begin + outer.size;
}

}  // namespace hugrun
