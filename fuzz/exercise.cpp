#include "fuzz/exercise.hpp"

#include <algorithm>

#include "hugrun/graph/package.hpp"
#include "hugrun/graph/validate.hpp"

namespace hugrun::fuzz {
namespace {

constexpr Limits kLimits{.bytes = 1 << 20, .nodes = 10'000, .ports = 100'000, .nesting = 1'000};

/// Empty for a valid package.
std::string faults(const Package& package) {
    std::string text;
    for (const Graph& module : package.modules) {
        for (const Diagnostic& diagnostic : validate(module)) text += to_string(diagnostic) + '\n';
    }
    return text;
}

void write_and_read(const Package& package, bool is_valid, Format format) {
    const WriteOptions options{.format = format, .max_bytes = kLimits.bytes};
    try {
        const std::string written = write_package(package, options);
        const Package again = read_package(written);
        if (is_valid && !faults(again).empty()) found("writing made a package invalid", faults(again));
        if (is_valid && write_package(again, options) != written) found("a second writing differs", written);
    } catch (const Error& error) {
        const bool is_excused = error.code() == Code::LimitExceeded || error.code() == Code::Unsupported;
        if (is_valid && !is_excused) found("a valid package does not survive writing", error.what());
    }
}

}  // namespace

void exercise(std::string_view file) {
    Package package;
    try {
        package = read_package(file, {.limits = kLimits});
    } catch (const Error&) {
        return;
    }
    write_and_read(package, faults(package).empty(), file.size() % 2 == 0 ? Format::Binary : Format::Text);
}

}  // namespace hugrun::fuzz
