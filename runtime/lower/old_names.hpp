#pragma once

#include "hugrun/extension/registry.hpp"

// The `tket` extensions were called `tket2` at first. A file that carries definitions under those names is
// validated by them, and runs as if it had today's.
namespace hugrun::lower {

constexpr bool is_old_name(std::string_view qualified_name) { return qualified_name.starts_with("tket2."); }

Term with_current_names(const Term& term);
ExtensionOp with_current_names(ExtensionOp op);

}  // namespace hugrun::lower
