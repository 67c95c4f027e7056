#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace hugrun::ir {

/// A directed graph in compressed rows, for the analyses that the optimiser repeats after every pass.
class Digraph {
  public:
    using Vertex = std::uint32_t;
    struct Arc {
        Vertex from;
        Vertex to;
        /// Its index among the edges of a block.
        std::uint32_t label = 0;
    };

    /// Arcs keep their order within each row.
    Digraph(std::size_t size, std::span<const Arc> arcs);

    std::size_t size() const { return out_.begin.size() - 1; }
    std::span<const Arc> out(Vertex vertex) const { return out_[vertex]; }
    std::span<const Arc> in(Vertex vertex) const { return in_[vertex]; }

    /// Returns the vertices that `root` reaches. Where there is a choice, a vertex is followed by its last
    /// successor.
    std::vector<Vertex> reverse_post_order(Vertex root) const;

  private:
    struct Rows {
        Rows(std::size_t size, std::span<const Arc> unsorted, Vertex Arc::*key);
        std::span<const Arc> operator[](Vertex vertex) const {
            return {arcs.data() + begin[vertex], arcs.data() + begin[vertex + 1]};
        }

        std::vector<std::uint32_t> begin;
        std::vector<Arc> arcs;
    };

    Rows out_;
    Rows in_;
};

class DominatorTree {
  public:
    using Vertex = Digraph::Vertex;
    static constexpr Vertex kUnreached = UINT32_MAX;

    DominatorTree(const Digraph& graph, Vertex root);

    bool reaches(Vertex vertex) const { return parent_[vertex] != kUnreached; }
    /// The root is its own parent.
    Vertex parent(Vertex vertex) const { return parent_[vertex]; }
    /// A reached vertex dominates itself.
    bool dominates(Vertex above, Vertex below) const {
        return reaches(below) && preorder_[below] - preorder_[above] < subtree_[above];
    }

  private:
    std::vector<Vertex> parent_;
    std::vector<std::uint32_t> preorder_;
    std::vector<std::uint32_t> subtree_;
};

}  // namespace hugrun::ir
