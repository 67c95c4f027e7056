#pragma once

#include "hugrun/graph/diagnostic.hpp"

namespace hugrun {

struct Package;

/// Every independent way in which the graph, or a definition added to its registry, breaks HUGR's rules;
/// none if it is valid. Warnings are left out unless `least` asks for them. No code is loaded or run, other
/// than the registry's signature hooks.
std::vector<Diagnostic> validate(const Graph& graph, Severity least = Severity::Error);
/// The same for all of a package's modules and definitions.
std::vector<Diagnostic> validate(const Package& package, Severity least = Severity::Error);

/// The faults of the definitions that were added to a registry: each type that they mention must be defined,
/// and used as its definition says.
std::vector<Diagnostic> validate(const Registry& registry, Severity least = Severity::Error);

}  // namespace hugrun
