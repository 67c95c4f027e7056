#pragma once

#include "hugrun/runtime/shot.hpp"

namespace hugrun::analysis {

/// Returns whether an output is false, zero or empty, or a list of such values.
bool is_zero(const Datum& datum);

}  // namespace hugrun::analysis
