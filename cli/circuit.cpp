#include "cli/console.hpp"
#include "cli/program_flags.hpp"
#include "extension/files.hpp"
#include "hugrun/runtime/analysis.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    ProgramFlags program;
    std::string output = "-";
    CircuitOptions circuit;
};

ExitStatus write_circuit(const Flags& flags) {
    const RunOptions run = flags.program.run.options();
    CircuitOptions options = flags.circuit;
    options.noise = run.simulation.noise;
    options.platform = run.simulation.platform;
    options.arguments = run.arguments;
    options.allows_non_clifford = true;
    const std::optional<Program> program = flags.program.load(run);
    if (!program) return ExitStatus::Failure;
    Circuit circuit;
    try {
        circuit = trace_circuit(*program, options);
    } catch (const Error& error) {
        report(error, flags.program.file());
        return ExitStatus::Failure;
    }
    for (const std::string& note : circuit.notes) tell("note: " + note);
    is_standard_output(flags.output) ? print(circuit.text) : replace_file(flags.output, circuit.text);
    return ExitStatus::Success;
}

Command circuit_command() {
    const auto flags = std::make_shared<Flags>();
    Command command{
        "circuit",
        "Write the Stim circuit that a program performs",
        {
            {"-o,--output", "OUT", "The file to write (default: standard output)", &flags->output},
            {"--detectors", "TAG", "Each bit that is output with this tag becomes a detector",
             &flags->circuit.detectors},
            {"--observables", "TAG", "Each bit that is output with this tag becomes an observable",
             &flags->circuit.observables},
        },
        [flags] { return write_circuit(*flags); }};
    flags->program.add_to(command, {Topic::Arguments, Topic::Noise});
    return command;
}

const Registration kRegistration(circuit_command);

}  // namespace
}  // namespace hugrun::cli
