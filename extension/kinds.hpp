#pragma once

#include "hugrun/extension/term.hpp"

namespace hugrun {

bool has_kind(const Term& argument, const Term& kind);

/// Throws `Error`, naming `owner`, unless there is one argument of the right kind per parameter.
void check_arguments(std::string_view owner, std::span<const Term> parameters,
                     std::span<const Term> arguments);

}  // namespace hugrun
