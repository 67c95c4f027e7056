#pragma once

#include <map>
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
        if (graph_.output_count(sibling) == 0 || graph_.input_count(source) == 0) return;
        ends_[source.index] |= kGives;
        ends_[sibling.index] |= kWaits;
        if (sibling <= source) back_edges_.emplace_back(source, sibling);
    }
    /// A sound edge from inside one block of a CFG to the inside of `block`, another.
    void add_crossing(OutPort source, InPort target, Node block);
    /// An edge from this node is at fault or in doubt, and so is any cycle through it.
    void distrust_source(Node source) { distrusted_[source.index] = true; }
    /// A branch of this CFG is at fault or in doubt, and so is which blocks dominate which.
    void distrust_branches(Node cfg) { broken_cfgs_.insert(cfg); }

    void run();

  private:
    static constexpr std::uint8_t kGives = 1;
    static constexpr std::uint8_t kWaits = 2;

    struct Crossing {
        OutPort source;
        InPort target;
        Node block;
    };

    void check_dominance(Node cfg, std::span<const Crossing> crossings);
    void report_cycle(std::span<const Node> cycle);

    Validation& validation_;
    const Graph& graph_;
    // Edges from Input and constants and edges to Output are on no cycle, and are left out of these two.
    std::vector<std::uint8_t> ends_;                 // By node.
    std::vector<std::pair<Node, Node>> back_edges_;  // Those that run backwards in the file.
    std::vector<bool> distrusted_;
    std::set<Node> broken_cfgs_;
    std::map<Node, std::vector<Crossing>> crossings_;  // By CFG.
};

}  // namespace hugrun
