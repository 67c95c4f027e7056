#include "cli/console.hpp"

#include <cstdio>
#include <system_error>

#include "extension/fail.hpp"

namespace hugrun::cli {
namespace {

[[noreturn]] void fail_to_write() {
    fail(Code::UnwritableFile, "cannot write to standard output: {}", std::generic_category().message(errno));
}

}  // namespace

void print(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_write();
}

void flush_output() {
    if (std::fflush(stdout) != 0) fail_to_write();
}

void tell(std::string_view line) {
    std::fflush(stdout);  // Keeps the two streams in order on a terminal.
    const std::string text = fmt::format("{}\n", line);
    std::fwrite(text.data(), 1, text.size(), stderr);
}

void report(std::span<const Diagnostic> diagnostics, std::string_view file) {
    const std::string prefix = file.empty() ? "" : printable(file) + ": ";
    for (const Diagnostic& diagnostic : diagnostics) tell(prefix + to_string(diagnostic));
}

void report(const Error& error, std::string_view file) { report(diagnostics_of(error), file); }

}  // namespace hugrun::cli
