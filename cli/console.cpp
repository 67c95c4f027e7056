#include "cli/console.hpp"

#include <cstdio>
#include <system_error>

#include "extension/fail.hpp"
#include "hugrun/graph/diagnostic.hpp"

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

void report(const Error& error, std::string_view file) {
    const std::string prefix = file.empty() ? "" : printable(file) + ": ";
    if (const auto* rejected = dynamic_cast<const Rejected*>(&error)) {
        for (const Diagnostic& diagnostic : rejected->diagnostics()) tell(prefix + to_string(diagnostic));
    } else {
        tell(prefix + to_string(Diagnostic{.code = error.code(), .message = error.what()}));
    }
}

}  // namespace hugrun::cli
