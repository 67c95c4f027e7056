#include <algorithm>

#include "cli/compile_flags.hpp"
#include "cli/console.hpp"
#include "cli/input.hpp"
#include "cli/shot_writer.hpp"
#include "cli/stop.hpp"
#include "extension/fail.hpp"
#include "hugrun/graph/link.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    std::string file;
    InputFlags input;
    CompileFlags compile;
    RunOptions run;
    std::uint64_t threads = 0;
    std::string device = "auto";
    std::string format = "counts";
    std::vector<std::string> arguments;
    std::string timeout;
    bool bytecode = false;
};

Program compile(const Flags& flags) {
    CompileOptions options = flags.compile.options_for(flags.file);
    options.modules.device = flags.device == "cpu"    ? Device::Cpu
                             : flags.device == "cuda" ? Device::Cuda
                                                      : Device::Auto;
    ReadOptions read = flags.input.read_options();
    read.skip_built_in_definitions = true;
    const Package package = load_package(flags.file, read);
    if (package.modules.size() == 1) return Program(package.modules[0], options);
    return Program(link(package, {.keep_entry_point = options.entry.empty()}), options);
}

RunOptions run_options(const Flags& flags) {
    RunOptions options = flags.run;
    options.threads = static_cast<unsigned>(std::min<std::uint64_t>(flags.threads, UINT32_MAX));
    options.arguments = bindings("--arg", "NAME=JSON", flags.arguments);
    return options;
}

ExitStatus run_shots(const Program& program, RunOptions options, const StopCondition& stop,
                     ShotWriter& writer) {
    options.stop = &stop.arm();
    options.after_batch = flush_output;
    std::optional<Shot> panicked;
    std::uint64_t finished = 0;
    program.run(options, [&](const Shot& shot) {
        writer.write(shot);
        ++finished;
        if (shot.ending == Ending::Panicked) panicked = shot;
    });
    writer.finish();
    if (panicked) {
        tell("error: " + describe_panic(*panicked));
    } else if (finished < options.shots) {
        tell(fmt::format("error: {}, with {} of {} finished", stop.reason(), finished,
                         counted(options.shots, "shot")));
    }
    return panicked || finished < options.shots ? ExitStatus::Failure : ExitStatus::Success;
}

ExitStatus run(const Flags& flags) {
    const RunOptions options = run_options(flags);
    const StopCondition stop(flags.timeout);
    std::optional<Program> program;
    try {
        program = compile(flags);
    } catch (const Error& error) {
        report(error, flags.file);
        return ExitStatus::Failure;
    }
    for (const std::string& note : program->notes()) tell("note: " + note);
    if (!flags.bytecode) return run_shots(*program, options, stop, *make_shot_writer(flags.format));
    print(program->disassemble());
    return ExitStatus::Success;
}

Command run_command() {
    const auto flags = std::make_shared<Flags>();
    Command command{
        "run",
        "Run a program and print its results",
        {
            {"FILE", "", "A HUGR envelope, or - for standard input", &flags->file},
            {"--shots", "N", "How many times to run it (default 1)", &flags->run.shots},
            {"--seed", "S", "Makes the results reproducible", &flags->run.seed},
            {"--shot-offset", "K", "The first shot's index (default 0)", &flags->run.shot_offset},
            {"--arg", "NAME=JSON", "An argument of the program", &flags->arguments},
            {"--timeout", "SECONDS", "Stop the shots after this long", &flags->timeout},
            {"--format", "", "A line per outcome (default) or per shot", &flags->format, {"counts", "jsonl"}},
            {"--threads", "N", "Default: one per processor", &flags->threads},
            {"--device", "", "Where GPU modules run (default auto)", &flags->device, {"auto", "cpu", "cuda"}},
            {"--bytecode", "", "Print the bytecode and do not run it", &flags->bytecode},
        },
        [flags] { return run(*flags); }};
    flags->compile.add_to(command);
    flags->input.add_to(command);
    return command;
}

const Registration kRegistration(run_command);

}  // namespace
}  // namespace hugrun::cli
