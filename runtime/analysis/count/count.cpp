// Counts resources: without simulating if all shots are sure to be alike, and otherwise by watching a run.

#include <mutex>

#include "extension/fail.hpp"
#include "runtime/analysis/count/count_tracer.hpp"
#include "runtime/analysis/count/resource_counter.hpp"
#include "runtime/analysis/event_names.hpp"
#include "runtime/vm/expectations.hpp"
#include "runtime/vm/interpreter.hpp"

namespace hugrun {
namespace analysis {
namespace {

/// What the threads of a run have found.
struct Findings {
    std::mutex mutex;
    ResourceTotals totals;
    std::atomic<bool> has_run_out_of_room = false;
};

/// Counts the groups of one thread, and adds its totals to the findings when the thread is done.
class CountingObserver final : public vm::Observer {
  public:
    CountingObserver(vm::Interpreter& interpreter, Platform platform, Findings& findings)
        : interpreter_(interpreter),
          counter_(interpreter.group().lanes, platform),
          functions_(interpreter.executable()),
          findings_(findings) {
        interpreter.processor().listener = &counter_;
    }
    CountingObserver(const CountingObserver&) = delete;
    CountingObserver& operator=(const CountingObserver&) = delete;
    ~CountingObserver() override {
        const std::lock_guard lock(findings_.mutex);
        findings_.totals.add(counter_.totals);
    }

    void start_group() override { counter_.start_group(); }
    void finish_group() override { counter_.finish_group(); }
    void fail_group(Code code) override {
        findings_.has_run_out_of_room = code == Code::LimitExceeded || code == Code::OutOfMemory;
    }
    void after_native(const vm::Instruction& instruction) override {
        if (!FunctionNames::is_call(interpreter_.executable().natives[instruction.d])) return;
        const lanes::Lane lane = interpreter_.group().lanes.active.first();
        counter_.called(functions_.of_call(instruction, interpreter_.side(), lane));
    }

  private:
    vm::Interpreter& interpreter_;
    ResourceCounter counter_;
    FunctionNames functions_;
    Findings& findings_;
};

/// No count needs a state's amplitudes, which are slow to write out and may not fit. A run keeps all outputs
/// unless it is given a tag, so it gets one. If every output is a state, each becomes the value of an empty
/// sum.
void leave_out_states(const vm::Executable& executable, RunOptions& run) {
    run.tags.clear();
    run.expectations.clear();
    const auto plain = std::ranges::find_if(
        executable.outputs, [](const bytecode::OutputSite& site) { return !site.expectation_qubits; });
    if (plain != executable.outputs.end()) return run.tags.push_back(plain->tag);
    for (const bytecode::OutputSite& site : executable.outputs)
        run.expectations.push_back({site.tag.substr(vm::kStatePrefix.size()), "0"});
}

}  // namespace
}  // namespace analysis

ResourceCounts count_resources(const Program& program, const RunOptions& options) {
    using analysis::Effort;
    if (options.shots == 0) fail(Code::InvalidOption, "counting needs at least one shot");
    // A run of no shots checks the options.
    RunOptions run = options;
    run.shots = 0;
    run.stop = nullptr;
    program.run(run);

    // Code with side effects must not see the calls of an attempt that is then given up.
    if (!program.executable().has_side_effects) {
        try {
            return count_without_simulating(program, options, Effort::Quick);
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the shots may differ, so they are sampled.
        }
    }

    analysis::Findings findings;
    run = options;
    analysis::leave_out_states(program.executable(), run);
    run.make_observer = [&](vm::Interpreter& interpreter) {
        return std::make_shared<analysis::CountingObserver>(interpreter, options.simulation.platform,
                                                            findings);
    };
    std::optional<Shot> panicked;
    RunSummary summary = program.run_batches(run, [&](const Batch& batch) {
        if (batch.size() == 1 && batch.ending(0).ending == Ending::Panicked) panicked = batch.ending(0);
    });
    if (!panicked) {
        ResourceCounts counts = findings.totals.counts();
        counts.notes = std::move(summary.notes);
        return counts;
    }
    if (!findings.has_run_out_of_room) fail(Code::OpFailed, "{}", describe_panic(*panicked));
    // The panic has set the flag.
    if (options.stop != nullptr) *options.stop = false;
    try {
        return count_without_simulating(program, options, Effort::Full);
    } catch (const Error& error) {
        fail(Code::LimitExceeded,
             "the program cannot be simulated: {}\nand it cannot be counted without that: {}",
             panicked->message, error.what());
    }
}

}  // namespace hugrun
