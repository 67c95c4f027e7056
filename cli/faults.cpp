#include "cli/console.hpp"
#include "cli/program_flags.hpp"
#include "hugrun/runtime/analysis.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    ProgramFlags program;
    FaultCheckOptions check;
};

ExitStatus check_faults(const Flags& flags) {
    const RunOptions run = flags.program.run.options();
    FaultCheckOptions options = flags.check;
    if (flags.program.run.is_given("noise") || run.simulation.noise.model)
        options.noise = run.simulation.noise;
    options.platform = run.simulation.platform;
    options.arguments = run.arguments;
    options.threads = run.threads;
    const std::optional<Program> program = flags.program.load(run);
    if (!program) return ExitStatus::Failure;
    FaultReport found;
    try {
        found = check_single_faults(*program, options);
    } catch (const Error& error) {
        report(error, flags.program.file());
        return ExitStatus::Failure;
    }
    for (const HarmfulFault& fault : found.harmful) print(to_string(fault) + '\n');
    print(summarise(found) + '\n');
    return found.has_passed() ? ExitStatus::Success : ExitStatus::Failure;
}

Command faults_command() {
    const auto flags = std::make_shared<Flags>();
    FaultCheckOptions& check = flags->check;
    Command command{
        "faults",
        "Inject each single fault in turn, and list those that change an output",
        {
            {"--tag",
             "TAG",
             "A fault is harmful if it changes an output with this tag",
             &check.outputs,
             {},
             true},
            {"--discard", "TAG", "A shot is discarded if an output with this tag is not all zeros",
             &check.discards},
            {"--shots", "N", "How many shots without faults to sample first (default 1024)", &check.shots},
            {"--repeats", "N", "How many of those shots each fault is injected into (default 32)",
             &check.repeats},
            {"--seed", "S", "The seed of the sampled shots (default 0)", &check.seed},
        },
        [flags] { return check_faults(*flags); }};
    flags->program.run.add_to(command, "threads");
    flags->program.add_to(command, {Topic::Arguments, Topic::Noise, Topic::Modules});
    return command;
}

const Registration kRegistration(faults_command);

}  // namespace
}  // namespace hugrun::cli
