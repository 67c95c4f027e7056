#pragma once

#include <variant>

#include "hugrun/extension/error.hpp"
#include "hugrun/graph/graph.hpp"

namespace hugrun {

/// A node or a port of a graph, or the graph as a whole.
using Place = std::variant<std::monostate, Node, InPort, OutPort>;

struct Diagnostic {
    Code code;
    Place where;
    std::string message;
    /// How to mend it. May be empty.
    std::string hint;
    /// `where` in words, with the function and the op, so that the graph is not needed to print this.
    std::string location;
};

/// `error[code]: message`, then a line each for the location and the hint.
std::string to_string(const Diagnostic& diagnostic);

/// Thrown for a graph that cannot be run, with every independent reason. `code()` is the first one's.
class Rejected : public Error {
  public:
    explicit Rejected(std::vector<Diagnostic> diagnostics);

    std::span<const Diagnostic> diagnostics() const { return *diagnostics_; }

  private:
    std::shared_ptr<const std::vector<Diagnostic>> diagnostics_;
};

}  // namespace hugrun
