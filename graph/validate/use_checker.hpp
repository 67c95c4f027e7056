#pragma once

#include <map>

#include "graph/validate/checks.hpp"

namespace hugrun {

/// Checks that each linear value is used once and each branch has one successor, once the edges are checked.
/// One wrong edge shows at both its ends, and this sees to it that it is reported at only one.
class UseChecker {
  public:
    explicit UseChecker(Validation& validation) : validation_(validation), graph_(validation.graph) {}

    /// An edge from this port is at fault, or in doubt, and so cannot be the one use too many.
    void discount(OutPort port) { ++discounted_[graph_.index_of(port)]; }
    /// Takes the fault of an input that lacks a sound source. It also accounts for one unused value of the
    /// input's type in the same region, which its hint then names.
    void report_input(InPort port, Diagnostic diagnostic);

    /// Returns the CFGs that have a branch without exactly one successor.
    std::vector<Node> run();

  private:
    using Want = std::pair<Node, std::size_t>;  // A region, and a type's hash.

    void report_value(OutPort port, std::size_t uses);

    Validation& validation_;
    const Graph& graph_;
    std::unordered_map<std::uint32_t, std::size_t> discounted_;
    std::multimap<Want, Diagnostic> waiting_;
};

/// "input 0 of node 7 (...) and input 1 of node 9 (...)", cut short after a few.
template <class Ports>
std::string describe_all(const Graph& graph, const Ports& ports) {
    constexpr std::size_t kShown = 3;
    std::string text;
    std::size_t count = 0;
    for (const auto port : ports) {
        if (count++ == kShown) return text + " and more";
        text += (text.empty() ? "" : " and ") + describe(graph, port);
    }
    return text;
}

}  // namespace hugrun
