#include "cli/console.hpp"
#include "cli/program_flags.hpp"
#include "cli/shot_writer.hpp"
#include "cli/stop.hpp"
#include "extension/fail.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    ProgramFlags program;
    std::string format = "counts";
    bool bytecode = false;
    bool divergence = false;
};

void report_decoders(const RunSummary& summary) {
    for (const DecoderCall& call : summary.decoder_log) tell(to_string(call));
    for (const DecoderCounts& counts : summary.decoders) {
        for (const std::string& warning : warnings_of(counts)) tell("warning: " + warning);
    }
}

std::string describe(const ShotDurations& durations) {
    const auto& [shots, total, shortest, longest] = durations;
    const std::string range =
        shortest < longest ? fmt::format(" on average, from {:.4g} to {:.4g} s", shortest, longest) : "";
    return fmt::format("by the noise model's times, a shot would take {:.4g} s{}",
                       total / static_cast<double>(shots), range);
}

ExitStatus run_shots(const Program& program, RunOptions options, const StopCondition& stop,
                     const Flags& flags) {
    const std::unique_ptr<ShotWriter> writer = make_shot_writer(flags.format);
    options.stop = &stop.arm();
    options.after_batch = flush_output;
    std::optional<Shot> panicked;
    std::uint64_t finished = 0;
    const RunSummary summary = program.run_batches(options, [&](const Batch& batch) {
        writer->write(batch);
        finished += batch.size();
        if (batch.size() == 1 && batch.ending(0).ending == Ending::Panicked) panicked = batch.ending(0);
    });
    writer->finish();
    flush_output();
    if (summary.simulator && options.simulation.simulator == Simulator::Auto)
        tell(fmt::format("note: the simulator was {}", name_of(*summary.simulator)));
    if (summary.fidelity)
        tell(fmt::format("note: truncation kept a fidelity of about {:.8g}", *summary.fidelity));
    for (const std::string& note : summary.notes) tell("note: " + note);
    if (summary.durations.shots > 0) tell("note: " + describe(summary.durations));
    if (flags.divergence) tell(describe_divergence(summary));
    report_decoders(summary);
    if (panicked) {
        tell("error: " + describe_panic(*panicked));
    } else if (finished < options.shots) {
        tell(fmt::format("error: {}, with {} of {} finished", stop.reason(), finished,
                         counted(options.shots, "shot")));
    }
    return panicked || finished < options.shots ? ExitStatus::Failure : ExitStatus::Success;
}

ExitStatus run(const Flags& flags) {
    const RunOptions options = flags.program.run.options();
    const StopCondition stop(flags.program.run.timeout());
    const std::optional<Program> program = flags.program.load(options);
    if (!program) return ExitStatus::Failure;
    if (!flags.bytecode) return run_shots(*program, options, stop, flags);
    print(program->disassemble());
    return ExitStatus::Success;
}

Command run_command() {
    const auto flags = std::make_shared<Flags>();
    Command command{
        "run",
        "Run a program and print its results",
        {
            {"--format",
             "",
             "Prints each distinct outcome with its count (counts, the default), a line of JSON for each "
             "shot (jsonl), or bits packed as Stim packs them (b8)",
             &flags->format,
             {"counts", "jsonl", "b8"}},
            {"--divergence", "", "Reports where shots took different branches and had to be simulated apart",
             &flags->divergence},
            {"--bytecode", "", "Prints the program's compiled bytecode, and runs nothing", &flags->bytecode},
        },
        [flags] { return run(*flags); }};
    flags->program.add_to(command, {Topic::Shots, Topic::Arguments, Topic::Simulation, Topic::Noise,
                                    Topic::Outputs, Topic::Work, Topic::Time, Topic::Device, Topic::Modules});
    return command;
}

const Registration kRegistration(run_command);

}  // namespace
}  // namespace hugrun::cli
