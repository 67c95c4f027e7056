#pragma once

#include <unordered_map>

#include "hugrun/graph/diagnostic.hpp"

namespace hugrun {

/// How to get rid of a linear value properly, for what it is or holds.
std::string how_to_release(const Type& type);

/// How to do without the second use of the linear value at `port`.
std::string how_to_share(const Graph& graph, OutPort port);

/// How to get the context that was expected from the call in flight that was found. Empty for other types.
std::string how_to_await(const Type& expected, const Type& found);

/// Judges `tket.guppy.drop`, whose definition admits any type although it is meant for arrays.
class DropChecker {
  public:
    /// An error if every value of the type holds a qubit or a context, a warning if some may.
    std::optional<Diagnostic> check(const Type& type);

  private:
    enum class Leak : std::uint8_t { Never, Maybe, Always };

    Leak leak_of(const Term& term);
    Leak compute(const Term& term);

    std::unordered_map<Term, Leak> leaks_;
};

}  // namespace hugrun
