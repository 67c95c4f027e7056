#include "graph/validate/path_checker.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun {

PathChecker::PathChecker(Validation& validation)
    : validation_(validation),
      graph_(validation.graph),
      has_back_edge_(graph_.node_count()),
      distrusted_(graph_.node_count()) {}

void PathChecker::add_crossing(OutPort source, InPort target, Node block) {
    crossings_[graph_.parent(block)].push_back({source, target, block});
}

void PathChecker::run() {
    for (const auto& [cfg, crossings] : crossings_) {
        if (!broken_cfgs_.contains(cfg)) check_dominance(cfg, crossings);
    }
    for (std::uint32_t i = 1; i < graph_.node_count() && !validation_.diagnostics.full(); ++i) {
        if (!has_back_edge_[i] || !graph_.op(Node{i}).has_dataflow_body()) continue;
        for (const std::vector<Node>& cycle : validation_.hierarchy.find_cycles({i})) {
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
