#pragma once

#include "graph/io/model.hpp"

namespace hugrun {

/// Appends the S-expressions of models as `export_module` makes them. The text form cannot share terms, so
/// this measures first, and throws `Error` if the text would be longer than `max_bytes`.
void write_text_model(std::span<const model::Module> modules, std::uint64_t max_bytes, std::string& out);

}  // namespace hugrun
