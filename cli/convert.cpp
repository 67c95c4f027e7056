#include <unistd.h>

#include <algorithm>

#include "cli/console.hpp"
#include "cli/input.hpp"
#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "extension/spelling.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    std::string file;
    std::string output;
    std::string format;
    bool zstd = false;
    bool no_zstd = false;
    InputFlags input;
};

struct FormatName {
    std::string_view name;
    Format format;
};

/// The last four rows have the names that upstream's command has.
constexpr FormatName kFormatNames[] = {
    {"binary", Format::Binary},       {"text", Format::Text},
    {"1", Format::BareBinary},        {"2", Format::Binary},
    {"40", Format::BareText},         {"41", Format::Text},
    {"model", Format::BareBinary},    {"model-exts", Format::Binary},
    {"model-text", Format::BareText}, {"model-text-exts", Format::Text},
};

Format chosen_format(const Flags& flags) {
    if (!flags.format.empty())
        return std::ranges::find(kFormatNames, flags.format, &FormatName::name)->format;
    const std::string name = lower_case(flags.output);
    if (name.ends_with(".json"))
        throw WrongUsage("hugrun reads the legacy JSON format but does not write it; choose one with --to");
    const bool is_for_reading = name.ends_with(".txt") || name.ends_with(".edn") ||
                                (flags.output == "-" && isatty(STDOUT_FILENO) != 0);
    return is_for_reading ? Format::Text : Format::Binary;
}

void note_dropped_definitions(const Package& package, Format format) {
    const std::string names = with_commas(package.extensions, [](const auto& extension) {
        return printable(extension->name()) + ' ' + to_string(extension->version());
    });
    if (names.empty()) return;
    tell(fmt::format("note: format {} carries no extension definitions, so these were left out: {}",
                     static_cast<int>(format), names));
}

ExitStatus convert(const Flags& flags) {
    if (flags.zstd && flags.no_zstd) throw WrongUsage("--zstd and --no-zstd exclude each other");
    const Format format = chosen_format(flags);
    const ReadOptions reading = flags.input.read_options();
    const WriteOptions writing{format, flags.zstd || (!flags.no_zstd && !is_text(format)),
                               reading.limits.bytes};
    try {
        const Package package = load_package(flags.file, reading);
        if (is_standard_output(flags.output)) {
            print(write_package(package, writing));
        } else {
            save_package(package, flags.output, writing);
        }
        if (!carries_definitions(format)) note_dropped_definitions(package, format);
    } catch (const Error& error) {
        report(error, flags.file);
        return ExitStatus::Failure;
    }
    return ExitStatus::Success;
}

Command convert_command() {
    const auto flags = std::make_shared<Flags>();
    std::vector<std::string> formats;
    for (const FormatName& row : kFormatNames) formats.emplace_back(row.name);
    Command command{
        "convert",
        "Convert a HUGR file to another format",
        {{"FILE", "", "A HUGR file, or - for standard input", &flags->file},
         {"-o,--output",
          "OUT",
          "The file to write or replace, or - for standard output",
          &flags->output,
          {},
          true},
         {"--to", "FORMAT",
          "The format to write. Binary (2) and text (41) carry the definitions of extensions, and 1 and 40 "
          "do not. The default is text if OUT ends in .txt or .edn or is a terminal, and binary otherwise",
          &flags->format, formats},
         {"--zstd", "", "Compresses the output with zstd (the default for binary)", &flags->zstd},
         {"--no-zstd", "", "Leaves the output uncompressed (the default for text)", &flags->no_zstd}},
        [flags] { return convert(*flags); }};
    flags->input.add_to(command);
    return command;
}

const Registration kRegistration(convert_command);

}  // namespace
}  // namespace hugrun::cli
