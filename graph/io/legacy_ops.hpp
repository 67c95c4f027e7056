#pragma once

#include "extension/term_reader.hpp"
#include "hugrun/graph/op.hpp"

namespace hugrun {

/// The op of a node of the legacy JSON package.
Op read_legacy_op(JsonView node, const TermReader& terms);

}  // namespace hugrun
