#pragma once

#include "runtime/lower/digraph.hpp"
#include "runtime/lower/ir.hpp"

namespace hugrun::ir {

Digraph flow_graph(const Function& function);

/// Drops unreachable blocks and numbers the rest in reverse post-order, so that each comes after those that
/// dominate it and only the edges that close cycles go backwards. Returns the flow graph.
/// `new_numbers` receives each old block's number, or `kNone`.
Digraph sort_blocks(Function& function, std::vector<BlockId>* new_numbers = nullptr);

inline bool goes_back(const Digraph::Arc& arc) { return arc.to <= arc.from; }
/// Returns whether an edge that closes a cycle enters the block.
bool starts_cycle(const Digraph& flow, BlockId block);

inline Edge& edge_of(Function& function, const Digraph::Arc& arc) {
    return function.blocks[arc.from].end.edges[arc.label];
}
inline const Edge& edge_of(const Function& function, const Digraph::Arc& arc) {
    return function.blocks[arc.from].end.edges[arc.label];
}

/// Returns the block that defines each computed value, and `kNone` for the other values.
std::vector<BlockId> defining_blocks(const Function& function);
std::vector<std::uint32_t> use_counts(const Function& function);

/// The natural loops of a sorted flow graph. A loop is named by its header.
class Loops {
  public:
    explicit Loops(const Digraph& flow);

    /// Returns whether every cycle is in a natural loop.
    bool reducible() const { return reducible_; }
    /// Returns the innermost loop that holds the block, or `kNone`. A header is in its own loop.
    BlockId loop_of(BlockId block) const { return loop_[block]; }
    /// Returns the loop around a loop, or `kNone`.
    BlockId outer(BlockId header) const { return outer_[header]; }
    std::uint32_t depth(BlockId block) const { return depth_[block]; }

  private:
    bool reducible_ = true;
    std::vector<BlockId> loop_;
    std::vector<BlockId> outer_;
    std::vector<std::uint32_t> depth_;
};

}  // namespace hugrun::ir
