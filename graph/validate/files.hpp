#pragma once

#include "hugrun/graph/diagnostic.hpp"
#include "hugrun/graph/package.hpp"

namespace hugrun {

/// The faults and warnings of an envelope, or of an extension's definition, whose faults are placed by JSON
/// path. Throws `Error` for a file that cannot be read as either.
std::vector<Diagnostic> validate_file(std::string_view contents, const ReadOptions& options);

}  // namespace hugrun
