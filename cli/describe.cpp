#include "cli/compile_flags.hpp"
#include "cli/console.hpp"
#include "cli/input.hpp"
#include "extension/files.hpp"
#include "hugrun/runtime/description.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    std::string file;
    std::string format = "text";
    CompileFlags compile;
    InputFlags input;
};

ExitStatus describe_file(const Flags& flags) {
    const CompileOptions compile = flags.compile.options_for(flags.file);
    Description description;
    try {
        const ReadOptions read = flags.input.read_options();
        description = describe_envelope(read_file(flags.file, read.limits.bytes), read, compile);
    } catch (const Error& error) {
        report(error, flags.file);
        return ExitStatus::Failure;
    }
    print(flags.format == "json" ? to_json(description) + "\n" : to_string(description));
    return ExitStatus::Success;
}

Command describe_command() {
    const auto flags = std::make_shared<Flags>();
    Command command{"describe",
                    "Show what a HUGR file holds, what it needs and whether it can run",
                    {{"FILE", "", "A HUGR file, or - for standard input", &flags->file},
                     {"--format",
                      "",
                      "Prints a summary to read (text, the default) or one JSON object",
                      &flags->format,
                      {"text", "json"}}},
                    [flags] { return describe_file(*flags); }};
    flags->compile.add_to(command);
    flags->input.add_to(command);
    return command;
}

const Registration kRegistration(describe_command);

}  // namespace
}  // namespace hugrun::cli
