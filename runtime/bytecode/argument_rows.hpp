#pragma once

#include "hugrun/runtime/program.hpp"
#include "runtime/bytecode/arguments.hpp"

namespace hugrun::bytecode {

/// Returns how many values a shot gives to a parameter that is an array, or nothing for a scalar.
std::optional<std::uint64_t> length_of(const Parameter& parameter);

/// Reads a run's arguments, as `parse_arguments` does. The words of one that differs by shot are those of
/// each shot in turn. Throws `Error`, also if it has not exactly one row for each shot.
Arguments parse_argument_rows(std::span<const Parameter> parameters, const RunOptions& options);

}  // namespace hugrun::bytecode
