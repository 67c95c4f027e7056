#pragma once

#include "hugrun/extension/plugin.hpp"
#include "tests/runtime/programs.hpp"

// The extension `lab`, with one op for each thing that a plugin can do.
namespace hugrun::test {

/// A registry that has its definition, and what `set_up` registers.
std::shared_ptr<Registry> lab(const std::function<void(Plugin&)>& set_up);

/// Each shot as JSON. They must not depend on groups, threads or optimisation.
std::vector<std::string> shots_of(const Graph& graph, std::uint64_t shots, const Noise& noise = {});

/// The shot's index, as an integer.
Wire shot_index(RegionBuilder& region);

}  // namespace hugrun::test
