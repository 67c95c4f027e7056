#include "graph/validate/path_checker.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun {

PathChecker::PathChecker(Validation& validation)
    : validation_(validation),
      graph_(validation.graph),
      ends_(graph_.node_count()),
      distrusted_(graph_.node_count()) {}

void PathChecker::add_crossing(OutPort source, InPort target, Node block) {
    crossings_[graph_.parent(block)].push_back({source, target, block});
}

void PathChecker::run() {
    for (const auto& [cfg, crossings] : crossings_) {
        if (!broken_cfgs_.contains(cfg)) check_dominance(cfg, crossings);
    }
    // Every cycle has an edge that runs backwards, from a node that waits to a node that gives.
    std::set<Node> searched;
    for (const auto& [source, target] : back_edges_) {
        if ((ends_[source.index] & kWaits) == 0 || (ends_[target.index] & kGives) == 0) continue;
        const Node region = graph_.parent(source);
        if (!graph_.op(region).has_dataflow_body() || !searched.insert(region).second) continue;
        for (const std::vector<Node>& cycle : validation_.hierarchy.find_cycles(region)) {
            if (std::ranges::none_of(cycle, [&](Node node) { return distrusted_[node.index]; }))
                report_cycle(cycle);
        }
    }
}

void PathChecker::check_dominance(Node cfg, std::span<const Crossing> crossings) {
    const Dominance dominance(validation_.hierarchy, cfg);
    std::set<std::pair<Node, Node>> reported;
    for (const auto& [source, target, block] : crossings) {
        const Node origin = graph_.parent(source.node);
        if (dominance.strictly_dominates(origin, block)) continue;
        const bool is_reachable = dominance.is_reachable(block);
        if (!reported.emplace(is_reachable ? origin : block, block).second) continue;
        validation_.diagnostics.add(
            {.code = Code::NotDominated,
             .where = target,
             .message = fmt::format(
                 "this input comes from {} in block {}, but {}", describe(graph_, source), origin.index,
                 is_reachable ? fmt::format("block {} can be reached without running that one", block.index)
                              : fmt::format("no path from the entry reaches block {}", block.index))});
    }
}

void PathChecker::report_cycle(std::span<const Node> cycle) {
    constexpr std::size_t kShown = 8;
    std::string path;
    for (const Node node : cycle.first(std::min(cycle.size(), kShown)))
        path += describe(graph_, node) + " -> ";
    if (cycle.size() > kShown) path += fmt::format("{} more -> ", cycle.size() - kShown);
    validation_.diagnostics.add(
        {.code = Code::Cycle,
         .where = cycle[0],
         .message = fmt::format("each of these waits for the one before: {}node {}", path, cycle[0].index)});
}

}  // namespace hugrun
