#pragma once

#include "hugrun/graph/package.hpp"

namespace hugrun {

/// Charges what one package's readers make against its `Limits`, and throws `Error` past them. A small
/// file can ask for much: many nodes may share one wide signature, and lists may splice each other.
class ImportBudget {
  public:
    explicit ImportBudget(const Limits& limits) : limits_(limits) {}

    /// Adds a node that lies `depth` below the root.
    Node add_node(Graph& graph, Node parent, OpId op, std::size_t depth);
    /// The items of lists and rows, which share the limit on ports but are counted apart.
    void charge_items(std::size_t count);

  private:
    Limits limits_;
    std::uint64_t nodes_ = 0;
    std::uint64_t ports_ = 0;
    std::uint64_t items_ = 0;
};

}  // namespace hugrun
