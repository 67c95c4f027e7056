#pragma once

#include <variant>

#include "hugrun/extension/error.hpp"
#include "hugrun/graph/graph.hpp"

namespace hugrun {

/// A node or a port of a graph, or the graph as a whole.
using Place = std::variant<std::monostate, Node, InPort, OutPort>;

std::optional<Node> node_of(const Place& place);

/// A graph that has only warnings is valid.
enum class Severity : std::uint8_t { Warning, Error };

/// A place in the program that a graph was compiled from.
struct SourceLine {
    /// Empty if the metadata names none.
    std::string file;
    std::uint64_t line = 0;
    /// From 1, as lines are. It is 0 where only the function's own line is known.
    std::uint64_t column = 0;

    friend bool operator==(const SourceLine&, const SourceLine&) = default;
};

/// `file:line:column`, without the parts that are not known.
std::string to_string(const SourceLine& source);

struct Diagnostic {
    Code code;
    Place where;
    std::string message;
    /// How to mend it. May be empty.
    std::string hint;
    /// Types, rows or kinds, where the fault is that they differ. The message has them too.
    std::string expected;
    std::string found;
    Severity severity = Severity::Error;

    // The rest describes `where`, so that the graph is not needed to print this.

    /// The port, node, op and function in words.
    std::string location;
    std::string op;
    std::string function;
    std::optional<SourceLine> source;
    /// Set only for a package of several modules.
    std::optional<std::size_t> module;
};

/// `error[code]: message`, then a line each for the location, the source line and the hint.
std::string to_string(const Diagnostic& diagnostic);
/// One JSON object, in which every key is always present.
std::string to_json(const Diagnostic& diagnostic);

bool has_errors(std::span<const Diagnostic> diagnostics);

/// Those of a `Rejected`; for any other error, one without a place.
std::vector<Diagnostic> diagnostics_of(const Error& error);

/// Thrown for a graph that cannot be run, with every independent reason. `code()` is the first one's.
class Rejected : public Error {
  public:
    explicit Rejected(std::vector<Diagnostic> diagnostics);

    std::span<const Diagnostic> diagnostics() const { return *diagnostics_; }

  private:
    std::shared_ptr<const std::vector<Diagnostic>> diagnostics_;
};

}  // namespace hugrun
