#include <algorithm>
#include <filesystem>

#include "cli/console.hpp"
#include "cli/input.hpp"
#include "cli/shot_writer.hpp"
#include "extension/fail.hpp"
#include "hugrun/runtime/program.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    std::string file;
    InputFlags input;
    RunOptions run;
    std::uint64_t threads = 0;
    std::string entry;
    std::string device = "auto";
    std::string format = "counts";
    std::vector<std::string> modules;
    std::vector<std::string> module_paths;
    bool bytecode = false;
};

CompileOptions compile_options(const Flags& flags) {
    CompileOptions options{.entry = flags.entry};
    ModuleOptions& modules = options.modules;
    modules.device = flags.device == "cpu"    ? Device::Cpu
                     : flags.device == "cuda" ? Device::Cuda
                                              : Device::Auto;
    for (const std::string& binding : flags.modules) {
        const std::size_t equals = binding.find('=');
        if (equals == std::string::npos || equals == 0 || equals + 1 == binding.size()) {
            throw WrongUsage(fmt::format("--module takes NAME=PATH, found '{}'", printable(binding)));
        }
        if (!modules.files.emplace(binding.substr(0, equals), binding.substr(equals + 1)).second) {
            throw WrongUsage(fmt::format("--module names {} twice", printable(binding.substr(0, equals))));
        }
    }
    modules.folders = flags.module_paths;
    if (flags.file != "-") {
        const std::filesystem::path folder = std::filesystem::path(flags.file).parent_path();
        modules.folders.insert(modules.folders.begin(), folder.empty() ? "." : folder.string());
    }
    return options;
}

Program compile(const Flags& flags) {
    const CompileOptions options = compile_options(flags);
    const Package package = load_package(flags.file, flags.input.read_options());
    if (package.modules.size() != 1) {
        fail(Code::InvalidEntryPoint, "a package must have one module to run, found {}",
             package.modules.size());
    }
    return Program(package.modules[0], options);
}

ExitStatus run_shots(const Program& program, const Flags& flags) {
    RunOptions options = flags.run;
    options.threads = static_cast<unsigned>(std::min<std::uint64_t>(flags.threads, UINT32_MAX));
    const std::unique_ptr<ShotWriter> writer = make_shot_writer(flags.format);
    std::optional<Shot> panicked;
    program.run(options, [&](const Shot& shot) {
        writer->write(shot);
        if (shot.ending == Ending::Panicked) panicked = shot;
    });
    writer->finish();
    if (!panicked) return ExitStatus::Success;
    tell(fmt::format("error: shot {} panicked with code {}: {}", panicked->index, panicked->code,
                     printable(panicked->message)));
    return ExitStatus::Failure;
}

ExitStatus run(const Flags& flags) {
    std::optional<Program> program;
    try {
        program = compile(flags);
    } catch (const Error& error) {
        report(error, flags.file);
        return ExitStatus::Failure;
    }
    for (const std::string& note : program->notes()) tell("note: " + note);
    if (!flags.bytecode) return run_shots(*program, flags);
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
            {"--entry", "NAME", "The function to run, if not the file's entry point", &flags->entry},
            {"--format", "", "A line per outcome (default) or per shot", &flags->format, {"counts", "jsonl"}},
            {"--threads", "N", "Default: one per processor", &flags->threads},
            {"--device", "", "Where GPU modules run (default auto)", &flags->device, {"auto", "cpu", "cuda"}},
            {"--module", "NAME=PATH", "The file for a GPU module that the program names", &flags->modules},
            {"--module-path", "DIR", "A folder of GPU modules, beside the program's own",
             &flags->module_paths},
            {"--bytecode", "", "Print the bytecode and do not run it", &flags->bytecode},
        },
        [flags] { return run(*flags); }};
    flags->input.add_to(command);
    return command;
}

const Registration kRegistration(run_command);

}  // namespace
}  // namespace hugrun::cli
