#include "hugrun/graph/draw.hpp"

#include "cli/console.hpp"
#include "cli/input.hpp"
#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "extension/spelling.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    std::string file;
    std::string output;
    std::string format;
    std::string function;
    InputFlags input;
};

DrawFormat choose_format(const Flags& flags) {
    constexpr std::pair<std::string_view, DrawFormat> kEndings[] = {
        {".dot", DrawFormat::Dot},     {".gv", DrawFormat::Dot},  {".mermaid", DrawFormat::Mermaid},
        {".mmd", DrawFormat::Mermaid}, {".svg", DrawFormat::Svg},
    };
    if (flags.format.empty() && flags.output == "-") return DrawFormat::Dot;
    const std::string name = lower_case(flags.format.empty() ? flags.output : "." + flags.format);
    for (const auto& [ending, format] : kEndings) {
        if (name.ends_with(ending)) return format;
    }
    throw WrongUsage(
        fmt::format("cannot tell a format from {}: end it in .dot, .mmd or .svg, or give --format",
                    printable(flags.output)));
}

ExitStatus draw_file(const Flags& flags) {
    const DrawOptions options{choose_format(flags), flags.function};
    std::string picture;
    try {
        picture = draw(load_package(flags.file, flags.input.read_options()), options);
    } catch (const Error& error) {
        report(error, flags.file);
        return ExitStatus::Failure;
    }
    if (is_standard_output(flags.output)) {
        print(picture);
    } else {
        replace_file(flags.output, picture);
    }
    return ExitStatus::Success;
}

Command draw_command() {
    const auto flags = std::make_shared<Flags>();
    Command command{
        "draw",
        "Draw a HUGR file's graph as DOT, Mermaid or SVG",
        {
            {"FILE", "", "A HUGR file, or - for standard input", &flags->file},
            {"-o,--output",
             "OUT",
             "The .dot, .mmd or .svg file to write, or - for standard output",
             &flags->output,
             {},
             true},
            {"--format",
             "",
             "The format to write. By default it follows the ending of OUT, and is dot for standard output",
             &flags->format,
             {"dot", "mermaid", "svg"}},
            {"--function", "NAME", "Draws only the function with this name", &flags->function},
        },
        [flags] { return draw_file(*flags); }};
    flags->input.add_to(command);
    return command;
}

const Registration kRegistration(draw_command);

}  // namespace
}  // namespace hugrun::cli
