#pragma once

#include "extension/json.hpp"
#include "graph/io/import_budget.hpp"

namespace hugrun {

/// Reads one module of the legacy JSON package. A root that is no module is wrapped in one and becomes the
/// entry point. As with `import_module`, faults that a graph can hold are left for `validate`.
Graph read_legacy_module(JsonView json, std::shared_ptr<const Registry> registry, ImportBudget& budget);

}  // namespace hugrun
