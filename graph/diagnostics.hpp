#pragma once

#include "hugrun/graph/diagnostic.hpp"

namespace hugrun {

/// "node 7 (tket.quantum.H)"
std::string describe(const Graph& graph, Node node);
/// "input 0 of node 7 (tket.quantum.H)"
std::string describe(const Graph& graph, InPort port);
std::string describe(const Graph& graph, OutPort port);

/// Collects the faults of one graph, up to a number past which more would not help.
class Diagnostics {
  public:
    static constexpr std::size_t kMost = 1000;

    explicit Diagnostics(const Graph& graph) : graph_(graph) {}

    /// Fills in the location.
    void add(Diagnostic diagnostic);
    bool empty() const { return items_.empty(); }
    /// Checks may stop once this holds.
    bool full() const { return items_.size() > kMost; }
    std::vector<Diagnostic> take() { return std::move(items_); }

  private:
    const Graph& graph_;
    std::vector<Diagnostic> items_;
};

}  // namespace hugrun
