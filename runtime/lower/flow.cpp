#include "runtime/lower/flow.hpp"

#include <algorithm>
#include <numeric>

namespace hugrun::ir {

Digraph flow_graph(const Function& function) {
    std::vector<Digraph::Arc> arcs;
    arcs.reserve(2 * function.blocks.size());
    for (BlockId block = 0; block < function.blocks.size(); ++block) {
        const std::vector<Edge>& edges = function.blocks[block].end.edges;
        for (std::uint32_t i = 0; i < edges.size(); ++i) arcs.push_back({block, edges[i].target, i});
    }
    return {function.blocks.size(), arcs};
}

Digraph sort_blocks(Function& function, std::vector<BlockId>* new_numbers) {
    Digraph flow = flow_graph(function);
    const std::vector<BlockId> order = flow.reverse_post_order(0);
    std::vector<BlockId> rank(function.blocks.size(), kNone);
    for (BlockId i = 0; i < order.size(); ++i) rank[order[i]] = i;
    if (new_numbers != nullptr) *new_numbers = rank;
    if (order.size() == function.blocks.size() && std::ranges::is_sorted(order)) return flow;

    std::vector<Block> sorted;
    sorted.reserve(order.size());
    for (const BlockId block : order) sorted.push_back(std::move(function.blocks[block]));
    for (Block& block : sorted) {
        for (Edge& edge : block.end.edges) edge.target = rank[edge.target];
    }
    function.blocks = std::move(sorted);
    return flow_graph(function);
}

bool starts_cycle(const Digraph& flow, BlockId block) {
    return !flow.in(block).empty() && goes_back(flow.in(block).back());
}

std::vector<BlockId> defining_blocks(const Function& function) {
    std::vector<BlockId> blocks(function.value_count(), kNone);
    for (BlockId block = 0; block < function.blocks.size(); ++block) {
        function.blocks[block].for_each_definition([&](Value value) { blocks[value] = block; });
    }
    return blocks;
}

std::vector<std::uint32_t> use_counts(const Function& function) {
    std::vector<std::uint32_t> counts(function.value_count());
    for (const Block& block : function.blocks) Block::for_each_use(block, [&](Value use) { ++counts[use]; });
    return counts;
}

Loops::Loops(const Digraph& flow)
    : loop_(flow.size(), kNone), outer_(flow.size(), kNone), depth_(flow.size()) {
    const DominatorTree dominators(flow, 0);
    // Inner loops are found first, and each is then collapsed into its header.
    std::vector<BlockId> collapsed(flow.size());
    std::iota(collapsed.begin(), collapsed.end(), 0);
    const auto outermost = [&](BlockId block) {
        while (collapsed[block] != block) block = collapsed[block] = collapsed[collapsed[block]];
        return block;
    };
    std::vector<BlockId> pending;
    for (auto header = static_cast<BlockId>(flow.size()); header-- > 0;) {
        for (const Digraph::Arc& arc : flow.in(header)) {
            if (!goes_back(arc)) continue;
            if (dominators.dominates(header, arc.from)) {
                loop_[header] = header;
                pending.push_back(arc.from);
            } else {
                reducible_ = false;
            }
        }
        while (!pending.empty()) {
            const BlockId block = outermost(pending.back());
            pending.pop_back();
            if (block == header) continue;
            (loop_[block] == block ? outer_ : loop_)[block] = header;
            collapsed[block] = header;
            for (const Digraph::Arc& arc : flow.in(block)) pending.push_back(arc.from);
        }
    }
    for (BlockId block = 0; block < flow.size(); ++block) {
        if (loop_[block] == block) depth_[block] = outer_[block] == kNone ? 1 : depth_[outer_[block]] + 1;
        if (loop_[block] != kNone) depth_[block] = depth_[loop_[block]];
    }
}

}  // namespace hugrun::ir
