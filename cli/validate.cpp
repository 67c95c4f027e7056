#include "cli/console.hpp"
#include "cli/input.hpp"
#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "extension/json.hpp"
#include "graph/validate/files.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    std::vector<std::string> files;
    std::string format = "text";
    InputFlags input;
};

/// A file that cannot be read is one more fault, so that the files after it are still checked.
std::vector<Diagnostic> check_file(const std::string& file, const InputFlags& input,
                                   std::optional<ReadOptions>& options) {
    try {
        if (!options) options = input.read_options();
        return validate_file(read_file(file, options->limits.bytes), *options);
    } catch (const Error& error) {
        return diagnostics_of(error);
    }
}

std::string file_json(std::string_view file, std::span<const Diagnostic> diagnostics) {
    std::string items;
    for (const Diagnostic& diagnostic : diagnostics)
        items += (items.empty() ? "\n  " : ",\n  ") + to_json(diagnostic);
    return fmt::format(R"({{"file":{},"valid":{},"diagnostics":[{}]}})", json_quoted(file),
                       !has_errors(diagnostics), items);
}

ExitStatus check_files(const Flags& flags) {
    const bool as_json = flags.format == "json";
    std::optional<ReadOptions> options;
    std::string files;
    bool all_valid = true;
    for (const std::string& file : flags.files) {
        const std::vector<Diagnostic> diagnostics = check_file(file, flags.input, options);
        all_valid &= !has_errors(diagnostics);
        if (as_json) {
            files += (files.empty() ? "\n " : ",\n ") + file_json(file, diagnostics);
            continue;
        }
        report(diagnostics, file);
        if (!has_errors(diagnostics)) print(printable(file) + ": valid\n");
    }
    if (as_json) print(fmt::format(R"({{"valid":{},"files":[{}]}})", all_valid, files) + "\n");
    return all_valid ? ExitStatus::Success : ExitStatus::Failure;
}

Command validate_command() {
    const auto flags = std::make_shared<Flags>();
    Command command{
        "validate",
        "Check that HUGR files are valid, and explain each error",
        {{"FILE", "", "HUGR files or extension definitions, or - for standard input", &flags->files},
         {"--format",
          "",
          "Prints messages to read (text, the default) or one JSON object",
          &flags->format,
          {"text", "json"}}},
        [flags] { return check_files(*flags); }};
    flags->input.add_to(command);
    return command;
}

const Registration kRegistration(validate_command);

}  // namespace
}  // namespace hugrun::cli
