#pragma once

#include "graph/io/model.hpp"
#include "hugrun/graph/graph.hpp"

namespace hugrun {

/// The model that imports as this graph. Its terms come after their parts, and its imports are in no region.
/// Throws `Error` for a graph that no model describes, or whose constants in JSON pass `spare_bytes`, from
/// which they are taken.
model::Module export_module(const Graph& graph, std::uint64_t& spare_bytes);

}  // namespace hugrun
