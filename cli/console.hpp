#pragma once

#include <string_view>

#include "hugrun/graph/diagnostic.hpp"

namespace hugrun::cli {

/// Writes to standard output, or throws `Error`.
void print(std::string_view text);
void flush_output();

/// Keeps standard output for `print` alone. From now on, whatever else is written to descriptor 1 goes to
/// standard error. This must come before any plugin or module is loaded, and lasts until the process ends,
/// since their destructors may print too.
void reserve_standard_output();
/// Gives descriptor 1 back, for a program that is about to replace this one.
void restore_standard_output();
/// Returns whether an output file's name stands for standard output. Such output must go through `print`.
bool is_standard_output(std::string_view path);

/// Writes a line to standard error.
void tell(std::string_view line);
/// Writes each diagnostic to standard error, after the name of the file that it concerns, if any.
void report(std::span<const Diagnostic> diagnostics, std::string_view file = {});
void report(const Error& error, std::string_view file = {});

}  // namespace hugrun::cli
