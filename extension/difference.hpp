#pragma once

#include "hugrun/extension/definition.hpp"

namespace hugrun {

/// The name of a type or an op on which two definitions of an extension disagree. Those of one version must
/// agree on everything, and those of different versions on the types that both have.
std::optional<std::string> find_difference(const Extension& a, const Extension& b);

}  // namespace hugrun
