#pragma once

#include "graph/io/import_budget.hpp"
#include "graph/io/model.hpp"

namespace hugrun {

/// Throws `Error` for a model that describes no graph. Faults that a graph can hold, unknown ops and types
/// among them, are left for `validate`, which reports them all. A faulty constant, tag or call is in
/// between: it throws `Rejected`, with the rest of the graph's faults too.
Graph import_module(const model::Module& module, std::shared_ptr<const Registry> registry,
                    ImportBudget& budget);

}  // namespace hugrun
