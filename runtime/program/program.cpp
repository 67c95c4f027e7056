#include "hugrun/runtime/program.hpp"

#include <cfenv>

#include "extension/fail.hpp"
#include "runtime/analysis/inventory.hpp"
#include "runtime/cuda/fallbacks.hpp"
#include "runtime/gates/gates.hpp"
#include "runtime/lower/lower.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/program/options.hpp"
#include "runtime/vm/runner.hpp"

namespace hugrun {
namespace {

/// Gives this thread, and those that it starts, IEEE's default arithmetic while it lives. The caller's may
/// differ: loading a library that was built for fast maths, as Tesseract is, makes the processor flush tiny
/// numbers to 0.
class DefaultArithmetic {
  public:
    DefaultArithmetic() {
        std::fegetenv(&callers_);
        std::fesetenv(FE_DFL_ENV);
    }
    DefaultArithmetic(const DefaultArithmetic&) = delete;
    DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
    ~DefaultArithmetic() { std::fesetenv(&callers_); }

  private:
    std::fenv_t callers_ = {};
};

}  // namespace

Program::Program(const Graph& graph, const CompileOptions& options)
    : fallbacks_(std::make_shared<detail::Fallbacks>()) {
    const DefaultArithmetic arithmetic;
    CompileOptions noting = options;
    noting.modules.device.fallbacks = fallbacks_.get();
    executable_ =
        std::make_shared<bytecode::Executable>(lower::compile(graph, noting, ops::built_in_library()));
    // A program with no GPU op has had no linker to look at the configurations.
    if (!options.modules.configs.empty() && !analysis::modules_of(*executable_, modules::Dialect::Gpu))
        modules::Linker().check_configs(options.modules);
}

RunSummary Program::run_batches(const RunOptions& options,
                                const std::function<void(const Batch&)>& deliver) const {
    check_options(options);
    const DefaultArithmetic arithmetic;
    analysis::check_latencies(*executable_, options.simulation.noise);
    RunOptions noting = options;
    noting.simulation.device.fallbacks = fallbacks_.get();
    RunSummary summary = vm::run(*executable_, noting, deliver);
    summary.notes = fallbacks_->take();
    return summary;
}

RunSummary Program::run(const RunOptions& options, const std::function<void(const Shot&)>& deliver) const {
    return run_batches(options, [&](const Batch& batch) { batch.for_each_shot(deliver); });
}

std::vector<Shot> Program::run(const RunOptions& options) const {
    std::vector<Shot> shots;
    run(options, [&](const Shot& shot) { shots.push_back(shot); });
    return shots;
}

std::span<const std::string> Program::notes() const { return executable_->notes; }
std::string Program::disassemble() const {
    return bytecode::disassemble(*executable_,
                                 [](std::uint32_t gate) { return quantum::gates()[gate].name; });
}

std::string describe_divergence(const RunSummary& summary) {
    std::string text = fmt::format("{} ran together at most", counted(summary.largest_group, "shot"));
    if (summary.divergences.empty()) return text + ", and they never took different branches";
    text += "\n    parted      split     merged kept apart  where";
    for (const auto& [place, parted, split, merged, kept_apart] : summary.divergences) {
        text += fmt::format("\n{:10} {:10} {:10} {:10}  ", parted, split, merged, kept_apart);
        for (const StackFrame& frame : place)
            text.append(&frame == place.data() ? "" : "; called ").append(to_string(frame));
    }
    return text;
}

}  // namespace hugrun
