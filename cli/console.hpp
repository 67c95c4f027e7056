#pragma once

#include <string_view>

#include "hugrun/graph/diagnostic.hpp"

namespace hugrun::cli {

/// Writes to standard output, or throws `Error`.
void print(std::string_view text);
void flush_output();

/// Writes a line to standard error.
void tell(std::string_view line);
/// The same for each diagnostic, after the name of the file that it concerns, if any.
void report(std::span<const Diagnostic> diagnostics, std::string_view file = {});
void report(const Error& error, std::string_view file = {});

}  // namespace hugrun::cli
