#pragma once

#include <map>
#include <variant>

#include "hugrun/graph/diagnostic.hpp"

namespace hugrun::lower {

class Library;

/// A graph together with the lowerings of its ops that have no implementation, and of theirs in turn. Each
/// lowering is added to the module as private functions, and the graph's own nodes keep their numbers.
class Expansion {
  public:
    /// Both must outlive this.
    Expansion(const Graph& graph, const Library& library);

    const Graph& graph() const { return expanded_ ? *expanded_ : original_; }

    /// Returns the function or container that stands for this use of an op, if its definition has lowerings.
    /// Throws `Error` if none of them will do.
    std::optional<Node> lowering_of(const ExtensionOp& op) const;

  private:
    const Graph& original_;
    std::optional<Graph> expanded_;
    /// Lists each op's lowerings, the best first. One that cannot be used is replaced by the reason.
    std::map<std::string, std::vector<std::variant<Node, Error>>> lowerings_;
};

}  // namespace hugrun::lower
