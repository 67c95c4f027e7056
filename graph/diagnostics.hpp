#pragma once

#include "graph/source_lines.hpp"
#include "hugrun/graph/diagnostic.hpp"

namespace hugrun {

/// Returns a phrase such as "node 7 (tket.quantum.H)".
std::string describe(const Graph& graph, Node node);
/// Returns a phrase such as "input 0 of node 7 (tket.quantum.H)".
std::string describe(const Graph& graph, InPort port);
std::string describe(const Graph& graph, OutPort port);

/// The advice that fits any fault with this code. Empty for a code that has none.
std::string_view usual_hint(Code code);

/// Collects the faults of one graph, up to a number past which more would not help.
class Diagnostics {
  public:
    static constexpr std::size_t kMost = 1000;
    static constexpr std::size_t kMostWarnings = 100;

    /// Diagnostics that are less severe than `least` are ignored.
    explicit Diagnostics(const Graph& graph, Severity least = Severity::Error)
        : graph_(graph), lines_(graph), warnings_left_(least == Severity::Warning ? kMostWarnings : 0) {}

    /// Describes its place, and gives it the usual hint if it has none.
    void add(Diagnostic diagnostic);
    bool empty() const { return items_.empty(); }
    /// Checks may stop once this holds.
    bool full() const { return errors_ > kMost; }
    bool wants_warnings() const { return warnings_left_ > 0; }
    std::vector<Diagnostic> take() { return std::move(items_); }

  private:
    const Graph& graph_;
    SourceLines lines_;
    std::size_t errors_ = 0;
    std::size_t warnings_left_;
    std::vector<Diagnostic> items_;
};

}  // namespace hugrun
