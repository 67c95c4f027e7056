#include "hugrun/runtime/trace.hpp"

#include <algorithm>

#include "cli/console.hpp"
#include "cli/program_flags.hpp"
#include "cli/stop.hpp"
#include "extension/fail.hpp"
#include "extension/files.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    ProgramFlags program;
    TraceOptions trace;
    std::uint64_t shot = 0;
    std::optional<std::string> faults;
    std::string format = "text";
    std::optional<std::string> output;
};

void write(const ShotTrace& trace, const Flags& flags) {
    if (flags.output && is_standard_output(*flags.output)) return print(draw_trace(trace));
    for (const TraceEvent& event : trace.events)
        print((flags.format == "jsonl" ? to_json(trace, event) : to_string(trace, event)) + '\n');
    flush_output();
    if (flags.output) replace_file(*flags.output, draw_trace(trace));
}

ExitStatus trace_file(const Flags& flags) {
    TraceOptions options = flags.trace;
    options.run = flags.program.run.options();
    options.run.shot_offset = flags.shot;
    if (flags.output && !is_standard_output(*flags.output) && !has_ending(*flags.output, ".svg"))
        throw WrongUsage(fmt::format("the picture is in SVG, so its name must end in .svg, unlike {}",
                                     printable(*flags.output)));
    const StopCondition stop(flags.program.run.timeout());
    if (flags.faults) options.faults = read_faults(read_file(*flags.faults), printable(*flags.faults));
    const std::optional<Program> program = flags.program.load(options.run);
    if (!program) return ExitStatus::Failure;

    options.run.stop = &stop.arm();
    const ShotTrace trace = trace_shot(*program, options);
    write(trace, flags);
    for (const std::string& note : trace.notes) tell("note: " + note);
    if (std::ranges::none_of(trace.events,
                             [&](const TraceEvent& event) { return trace.source_of(event).has_value(); }))
        tell("note: the file has no source lines; Guppy adds them with debug_mode=True");
    if (trace.result) return ExitStatus::Success;
    const bool is_full = trace.events.size() >= TraceOptions::most_events();
    tell(fmt::format("error: {}, before the shot had ended", is_full ? "the trace is full" : stop.reason()));
    return ExitStatus::Failure;
}

Command trace_command() {
    const auto flags = std::make_shared<Flags>();
    Command command{"trace",
                    "Run one shot again, and list its gates, faults, measurements, calls and outputs",
                    {
                        {"--shot", "N", "The index of the shot to trace (default 0)", &flags->shot},
                        {"--shrink", "TAG",
                         "Removes the faults that the shot does not need in order to fail. It fails if an "
                         "output with this tag is not all zeros",
                         &flags->trace.shrink},
                        {"--discard", "TAG",
                         "While --shrink removes faults, the outputs with this tag must stay all zeros",
                         &flags->trace.discards},
                        {"--faults", "FILE.jsonl",
                         "Applies exactly the faults in this file, in place of random ones. Write it with "
                         "--format jsonl, or with `hugrun estimate --example`",
                         &flags->faults},
                        {"--format",
                         "",
                         "Prints a line for each event, as text (the default) or as JSON",
                         &flags->format,
                         {"text", "jsonl"}},
                        {"-o,--output", "OUT.svg",
                         "Also draws the shot as a circuit in this file. With -, the drawing is printed in "
                         "place of the events",
                         &flags->output},
                    },
                    [flags] { return trace_file(*flags); }};
    Flag& seed = flags->program.run.add_to(command, "seed");
    seed.help = "The seed of the run that the shot is from";
    seed.required = true;
    flags->program.run.add_to(command, "threads");
    flags->program.run.add_to(command, "expect");
    flags->program.add_to(command, {Topic::Arguments, Topic::Simulation, Topic::Noise, Topic::Time,
                                    Topic::Modules, Topic::Device});
    return command;
}

const Registration kRegistration(trace_command);

}  // namespace
}  // namespace hugrun::cli
