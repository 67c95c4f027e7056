#include "hugrun/runtime/estimate.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "cli/console.hpp"
#include "cli/program_flags.hpp"
#include "cli/stop.hpp"
#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "extension/spelling.hpp"

namespace hugrun::cli {
namespace {

struct Flags {
    ProgramFlags program;
    EstimateOptions estimate;
    std::string relative_error = "0.1";
    std::string method = "auto";
    std::string format = "text";
    std::string example;
};

/// Tells of the estimate so far: in a terminal on one line that is rewritten, and elsewhere on a new line, at
/// ever longer intervals.
class ProgressReport {
  public:
    void show(const Estimate& estimate) {
        const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
        if (seconds < next_) return;
        next_ = is_terminal_ ? seconds + 0.2 : seconds + std::min(seconds, 60.0);
        const std::string line = fmt::format("after {:.0f} s: {}", seconds, summarise(estimate));
        if (!is_terminal_) return tell(line);
        std::fputs(fmt::format("\r{}\033[K", line).c_str(), stderr);
        has_open_line_ = true;
    }

    ~ProgressReport() {
        if (has_open_line_) std::fputs("\r\033[K", stderr);
    }

  private:
    using Clock = std::chrono::steady_clock;

    bool is_terminal_ = isatty(STDERR_FILENO) != 0;
    bool has_open_line_ = false;
    Clock::time_point start_ = Clock::now();
    double next_ = 1;
};

EstimateOptions estimate_options(const Flags& flags) {
    EstimateOptions options = flags.estimate;
    std::string_view text = trimmed(flags.relative_error);
    const bool is_percentage = text.ends_with('%');
    if (is_percentage) text.remove_suffix(1);
    options.relative_error = read_real_number(text).value_or(0) / (is_percentage ? 100 : 1);
    if (!(options.relative_error >= 0.001 && options.relative_error <= 1))
        throw WrongUsage(fmt::format("--relative-error takes a number from 0.001 to 1, found '{}'",
                                     printable(flags.relative_error)));
    if (options.max_shots == 0) throw WrongUsage("--max-shots takes a whole number from 1, found '0'");
    options.method = static_cast<EstimateMethod>(std::ranges::find(kEstimateMethodNames, flags.method) -
                                                 kEstimateMethodNames);
    return options;
}

std::string to_text(const Estimate& estimate) {
    std::string text = fmt::format("rate: {}\ndiscard rate: {:.3g}\nseed: {}\n", summarise(estimate),
                                   estimate.discard_rate, estimate.seed);
    if (estimate.fewest_faults > 0)
        text +=
            fmt::format("assumed: a failure needs at least {}\n", counted(estimate.fewest_faults, "fault"));
    return text;
}

void write_example(const Estimate& estimate, const std::string& path) {
    std::string lines;
    for (const FaultAtSite& fault : estimate.example->faults) lines += to_json(fault) + '\n';
    replace_file(path, lines);
    tell(
        fmt::format("note: to see a failure with {}, give `hugrun trace` the same program and noise, and "
                    "--seed {} --shot {} --faults {}",
                    counted(estimate.example->faults.size(), "fault"), estimate.seed, estimate.example->shot,
                    printable(path)));
}

ExitStatus estimate_rate(const Flags& flags) {
    EstimateOptions options = estimate_options(flags);
    RunOptions run = flags.program.run.options();
    const StopCondition stop(flags.program.run.timeout());
    const std::optional<Program> program = flags.program.load(run);
    if (!program) return ExitStatus::Failure;
    run.stop = &stop.arm();
    Estimate found;
    {
        ProgressReport report;
        options.progress = [&](const Estimate& so_far) { report.show(so_far); };
        found = estimate(*program, run, options);
    }
    print(flags.format == "json" ? to_json(found) + '\n' : to_text(found));
    flush_output();
    if (found.example && !flags.example.empty()) write_example(found, flags.example);
    if (found.not_converged.empty()) return ExitStatus::Success;
    tell(fmt::format("error: the estimate has not converged: {}",
                     *run.stop ? stop.reason() : found.not_converged));
    return ExitStatus::Failure;
}

Command estimate_command() {
    const auto flags = std::make_shared<Flags>();
    EstimateOptions& options = flags->estimate;
    Command command{
        "estimate",
        "Estimate a failure rate, even one that is too small to sample directly",
        {
            {"--tag",
             "TAG",
             "A shot fails if an output with this tag is not all zeros",
             &options.tags,
             {},
             true},
            {"--discard", "TAG", "A shot is discarded if an output with this tag is not all zeros",
             &options.discards},
            {"--relative-error", "E",
             "The standard error to reach, as a fraction of the rate, from 0.001 to 1 (default 0.1)",
             &flags->relative_error},
            {"--method",
             "",
             "How to sample. With auto, the default, short trials show which method suits the program",
             &flags->method,
             {std::begin(kEstimateMethodNames), std::end(kEstimateMethodNames)}},
            {"--max-shots", "N", "Gives up after this many shots (default 1e8, or 1e6 / E^2 if that is more)",
             &options.max_shots},
            {"--format",
             "",
             "Prints a summary to read (text, the default) or one JSON object",
             &flags->format,
             {"text", "json"}},
            {"--example", "FILE",
             "Writes the faults of one failing shot to this file, for `hugrun trace --faults`",
             &flags->example},
        },
        [flags] { return estimate_rate(*flags); }};
    flags->program.run.add_to(command, "seed");
    flags->program.add_to(command, {Topic::Arguments, Topic::Simulation, Topic::Noise, Topic::Work,
                                    Topic::Time, Topic::Device, Topic::Modules});
    return command;
}

const Registration kRegistration(estimate_command);

}  // namespace
}  // namespace hugrun::cli
