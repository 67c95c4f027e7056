#pragma once

#include "hugrun/graph/diagnostic.hpp"

namespace hugrun {

/// Every independent way in which the graph breaks HUGR's rules; none if it is valid. No code is loaded or
/// run, other than the registry's signature hooks.
std::vector<Diagnostic> validate(const Graph& graph);

}  // namespace hugrun
