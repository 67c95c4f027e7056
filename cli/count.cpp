#include "cli/console.hpp"
#include "cli/program_flags.hpp"
#include "cli/stop.hpp"
#include "extension/fail.hpp"
#include "hugrun/runtime/resources.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    ProgramFlags program;
    std::string format = "text";
};

ExitStatus count_file(const Flags& flags) {
    RunOptions options = flags.program.run.options({.shots = 1000});
    const StopCondition stop(flags.program.run.timeout());
    const std::optional<Program> program = flags.program.load(options);
    if (!program) return ExitStatus::Failure;

    options.stop = &stop.arm();
    const ResourceCounts counts = count_resources(*program, options);
    if (counts.shots > 0) print((flags.format == "json" ? to_json(counts) : to_string(counts)) + '\n');
    flush_output();
    for (const std::string& note : counts.notes) tell("note: " + note);
    if (counts.shots == options.shots) return ExitStatus::Success;
    tell(fmt::format("error: {}, with {} of {} counted", stop.reason(), counts.shots,
                     counted(options.shots, "shot")));
    return ExitStatus::Failure;
}

Command count_command() {
    const auto flags = std::make_shared<Flags>();
    Command command{"count",
                    "Count the qubits, gates, measurements and calls that a program's shots use",
                    {{"--format",
                      "",
                      "Prints a table (text, the default) or one JSON object",
                      &flags->format,
                      {"text", "json"}}},
                    [flags] { return count_file(*flags); }};
    flags->program.run.add_to(command, "shots").help = "How many shots to run and count (default 1000)";
    flags->program.run.add_to(command, "seed");
    flags->program.run.add_to(command, "shot_offset");
    flags->program.add_to(command, {Topic::Arguments, Topic::Simulation, Topic::Noise, Topic::Work,
                                    Topic::Time, Topic::Modules, Topic::Device});
    return command;
}

const Registration kRegistration(count_command);

}  // namespace
}  // namespace hugrun::cli
