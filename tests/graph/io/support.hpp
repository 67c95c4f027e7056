#pragma once

#include "hugrun/graph/package.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {

/// The bytes of a file in `tests/data/formats`.
std::string sample(std::string_view name);

/// A text envelope of one module. `nodes` starts on line 2.
std::string module_text(std::string_view nodes);
/// The same for the body of `main`, which has no inputs or outputs. `body` starts on line 3.
std::string function_text(std::string_view body);

Error read_error(std::string_view file, const Limits& limits = {});
bool is_valid(const Package& package);

/// All that a package means, a line a node, spelled out from the graphs' own accessors. It does not depend on
/// node numbers, nor on where a loaded constant sits.
std::string outline(const Package& package);

}  // namespace hugrun::test
