#include <algorithm>

#include "cli/compile_flags.hpp"
#include "cli/console.hpp"
#include "cli/run_flags.hpp"
#include "extension/fail.hpp"
#include "runtime/program/health.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    std::string file;
    std::vector<std::string> architectures;
    RunFlags run;
    InputFlags input;
    CompileFlags compile;
};

void print_all(const std::vector<Finding>& findings) {
    for (const auto& [subject, works, detail] : findings)
        print(fmt::format("{:5}{}: {}\n", works ? "yes" : "no", subject, detail));
}

ExitStatus examine_file(const Flags& flags, unsigned card) {
    std::vector<int> architectures;
    try {
        architectures = parse_architectures(flags.architectures);
    } catch (const Error& error) {
        throw WrongUsage(fmt::format("--arch: {}", error.what()));
    }
    try {
        CompileOptions options = flags.compile.options_for(flags.file);
        // The file is read once, since it may be standard input.
        const Graph graph = load_linked(flags.file, flags.input, options);
        const std::vector<Finding> findings = examine_program(architectures, card, [&](Device device) {
            options.modules.device = device;
            const Program program(graph, options);
        });
        print_all(findings);
        return std::ranges::all_of(findings, &Finding::works) ? ExitStatus::Success : ExitStatus::Failure;
    } catch (const Error& error) {
        report(error, flags.file);
        return ExitStatus::Failure;
    }
}

ExitStatus examine(const Flags& flags) {
    const unsigned card = flags.run.options().simulation.device.card;
    if (!flags.file.empty()) return examine_file(flags, card);
    if (!flags.architectures.empty()) throw WrongUsage("--arch needs a FILE, whose device code it compiles");
    print_all(examine_back_ends(card));
    return ExitStatus::Success;
}

Command doctor_command() {
    const auto flags = std::make_shared<Flags>();
    Command command{
        "doctor",
        "Check which back ends work on this machine, or whether a program compiles for a GPU",
        {
            {.name = "FILE",
             .placeholder = "",
             .help = "A HUGR file, or - for standard input. Its modules and decoders are compiled for a GPU, "
                     "and nothing runs",
             .target = &flags->file,
             .may_be_absent = true},
            {"--arch", "sm_NN", "A GPU architecture to compile FILE for (default: the card's, or sm_90)",
             &flags->architectures},
        },
        [flags] { return examine(*flags); }};
    Flag& device = flags->run.add_to(command, "device");
    device.placeholder = "cuda:N";
    device.help = "The card to check (default: the first)";
    flags->compile.add_to(command);
    flags->input.add_to(command);
    return command;
}

const Registration kRegistration(doctor_command);

}  // namespace
}  // namespace hugrun::cli
