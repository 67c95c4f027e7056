#pragma once

#include <set>

#include "graph/validate/checks.hpp"

namespace hugrun {

/// Checks what depends on whole paths: cycles and dominance. It is told of each edge, and searches only the
/// regions whose edges call for it.
class PathChecker {
  public:
    explicit PathChecker(Validation& validation);

    /// A sound edge from `source` to its sibling, or into it.
    void add_dependency(Node source, Node sibling) {
        // Every cycle has an edge that runs backwards in the file, between nodes with both inputs and
        // outputs.
        if (sibling <= source && graph_.output_count(sibling) > 0 && graph_.input_count(source) > 0) {
            has_back_edge_[graph_.parent(source).index] = true;
        }
    }
    /// A sound edge from inside one block of a CFG to the inside of `block`, another.
    void add_crossing(OutPort source, InPort target, Node block);
    /// An edge from this node is at fault or in doubt, and so is any cycle through it.
    void distrust_source(Node source) { distrusted_[source.index] = true; }
    /// A branch of this CFG is at fault or in doubt, and so is which blocks dominate which.
    void distrust_branches(Node cfg) { broken_cfgs_.insert(cfg); }

    void run();

  private:
    struct Crossing {
        OutPort source;
        InPort target;
        Node block;
    };

    void check_dominance(Node cfg, std::span<const Crossing> crossings);
    void report_cycle(std::span<const Node> cycle);

    Validation& validation_;
    const Graph& graph_;
    std::vector<bool> has_back_edge_;  // By container.
    std::vector<bool> distrusted_;
    std::set<Node> broken_cfgs_;
    std::map<Node, std::vector<Crossing>> crossings_;  // By CFG.
};

}  // namespace hugrun
