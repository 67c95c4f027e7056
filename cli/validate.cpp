#include "hugrun/graph/validate.hpp"

#include "cli/console.hpp"
#include "cli/input.hpp"
#include "extension/fail.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    std::vector<std::string> files;
    InputFlags input;
};

bool check_file(const std::string& file, const ReadOptions& options) {
    bool valid = true;
    try {
        for (const Graph& module : load_package(file, options).modules) {
            std::vector<Diagnostic> diagnostics = validate(module);
            if (diagnostics.empty()) continue;
            report(Rejected(std::move(diagnostics)), file);
            valid = false;
        }
    } catch (const Error& error) {
        report(error, file);
        valid = false;
    }
    if (valid) print(printable(file) + ": valid\n");
    return valid;
}

Command validate_command() {
    const auto flags = std::make_shared<Flags>();
    Command command{"validate",
                    "Check files against HUGR's rules",
                    {{"FILE", "", "HUGR envelopes, or - for standard input", &flags->files}},
                    [flags] {
                        const ReadOptions options = flags->input.read_options();
                        bool valid = true;
                        for (const std::string& file : flags->files) valid &= check_file(file, options);
                        return valid ? ExitStatus::Success : ExitStatus::Failure;
                    }};
    flags->input.add_to(command);
    return command;
}

const Registration kRegistration(validate_command);

}  // namespace
}  // namespace hugrun::cli
