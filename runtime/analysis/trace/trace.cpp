// Runs one shot again, with its own faults or with chosen ones.

#include "hugrun/runtime/trace.hpp"

#include <algorithm>
#include <random>

#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "runtime/analysis/outputs.hpp"
#include "runtime/analysis/trace/recorder.hpp"
#include "runtime/analysis/trace/shrink.hpp"
#include "runtime/base/memory.hpp"

namespace hugrun {
namespace analysis {
namespace {

using Faults = std::span<const FaultAtSite>;

/// What one run of the shot gave, when its events were not wanted.
struct Trial {
    std::optional<Shot> result;
    std::vector<FaultAtSite> faults;
    /// How many jumps and calls it made.
    std::uint64_t jumps = 0;
};

/// Lists the faults of a trial, and makes it panic if it runs for too long.
class TrialObserver final : public vm::Observer, FaultWatcher {
  public:
    TrialObserver(vm::Interpreter& interpreter, Trial& trial, std::uint64_t most_jumps)
        : FaultWatcher(interpreter.processor()), trial_(trial), most_jumps_(most_jumps) {}

  private:
    void start_group() override { trial_ = {}; }
    bool watches(vm::Opcode opcode) const override {
        return opcode == vm::Opcode::Jump || opcode == vm::Opcode::Switch || is_conditional_jump(opcode) ||
               opcode == vm::Opcode::Call || opcode == vm::Opcode::CallIndirect;
    }
    bool before_instruction() override {
        if (++trial_.jumps > most_jumps_) fail(Code::LimitExceeded, "the shot does not seem to end");
        return true;
    }
    void note_fault(TraceEvent fault, const quantum::Gate* /*preceded*/) override {
        trial_.faults.push_back({*fault.site, std::move(fault.name)});
    }

    Trial& trial_;
    std::uint64_t most_jumps_;
};

bool has_nonzero(const Shot& shot, std::span<const std::string> tags) {
    return std::ranges::any_of(shot.outputs, [&](const Output& output) {
        return std::ranges::find(tags, output.tag) != tags.end() && !is_zero(output.datum);
    });
}

/// Runs one shot as often as it is asked to.
class Replayer {
  public:
    Replayer(const Program& program, const TraceOptions& options)
        : program_(program), options_(options), run_(options.run) {
        run_.shots = 1;
        if (!run_.seed) run_.seed = std::random_device()();
    }

    /// With no `faults`, they are drawn as in an ordinary run.
    ShotTrace record(std::optional<Faults> faults) {
        ShotTrace trace{.seed = *run_.seed, .shot = run_.shot_offset};
        std::optional<Shot> result = run(run_, faults, [&](vm::Interpreter& interpreter) {
            return std::make_shared<EventRecorder>(interpreter, trace);
        });
        if (result) {
            EventRecorder::complete(trace, std::move(*result));
        } else if (trace.events.size() >= TraceOptions::most_events()) {
            trace.notes.push_back(fmt::format("a trace ends after {} events", TraceOptions::most_events()));
        }
        return trace;
    }

    /// Returns the faults that are left, and notes how many there were.
    std::vector<FaultAtSite> shrink_faults(std::optional<Faults> faults, std::vector<std::string>& notes) {
        const Trial whole = try_with(faults, UINT64_MAX);
        const Shot& shot = *whole.result;
        const std::string tags = with_commas(options_.shrink, printable);
        if (!has_nonzero(shot, options_.shrink)) {
            fail(Code::InvalidOption, "shot {} does not fail: {} under {}", shot.index,
                 shot.ending == Ending::Returned ? "all its outputs are zero"
                                                 : "it ends early, with nothing but zeros",
                 tags);
        }
        if (has_nonzero(shot, options_.discards))
            fail(Code::InvalidOption, "shot {} does not fail, because it is discarded", shot.index);

        // Without some of its faults, a shot may repeat a loop for ever.
        const std::uint64_t most_jumps = 1'000'000 + 100 * whole.jumps;
        const auto fails = [&](Faults some) {
            const Shot result = *try_with(some, most_jumps).result;
            return result.ending == shot.ending && result.code == shot.code &&
                   result.message == shot.message && has_nonzero(result, options_.shrink) &&
                   !has_nonzero(result, options_.discards);
        };
        if (fails({})) {
            fail(Code::InvalidOption, "shot {} fails without any fault: {} is still not zero", shot.index,
                 tags);
        }
        std::vector<FaultAtSite> kept = shrink(whole.faults, fails);
        notes.push_back(fmt::format("the shot still fails with {} of its {}", kept.size(),
                                    counted(whole.faults.size(), "fault")));
        return kept;
    }

  private:
    template <class Make>
    std::optional<Shot> run(RunOptions run, std::optional<Faults> faults, const Make& make_observer) {
        ListedFaults script(faults.value_or(Faults()));
        run.make_observer = [&](vm::Interpreter& interpreter) {
            if (faults) script.attach_to(interpreter.processor());
            return make_observer(interpreter);
        };
        std::optional<Shot> result;
        program_.run(run, [&](const Shot& shot) { result = shot; });
        // A panic sets the flag, which would stop the next run.
        if (result && result->ending == Ending::Panicked && run.stop != nullptr) *run.stop = false;
        return result;
    }

    Trial try_with(std::optional<Faults> faults, std::uint64_t most_jumps) {
        RunOptions judged = run_;
        judged.tags = options_.shrink;
        judged.tags.insert(judged.tags.end(), options_.discards.begin(), options_.discards.end());
        Trial trial;
        std::optional<Shot> result = run(std::move(judged), faults, [&](vm::Interpreter& interpreter) {
            return std::make_shared<TrialObserver>(interpreter, trial, most_jumps);
        });
        if (!result) fail(Code::LimitExceeded, "the run was stopped before the faults had been shrunk");
        trial.result = std::move(result);
        return trial;
    }

    const Program& program_;
    const TraceOptions& options_;
    RunOptions run_;
};

}  // namespace
}  // namespace analysis

std::size_t TraceOptions::most_events() {
    // An event takes about 250 bytes. The rest lets the list grow and be written out.
    constexpr std::size_t kBytesForEvent = 1000;
    return std::min<std::size_t>(4'000'000, memory_limit() / kBytesForEvent);
}

ShotTrace trace_shot(const Program& program, const TraceOptions& options) {
    if (options.shrink.empty() && !options.discards.empty())
        fail(Code::InvalidOption, "tags that discard a shot matter only when its faults are shrunk");
    analysis::Replayer replayer(program, options);
    std::optional<std::vector<FaultAtSite>> faults = options.faults;
    std::vector<std::string> notes;
    if (faults && faults->empty()) notes.emplace_back("no fault is listed, so none strikes");
    if (!options.shrink.empty()) faults = replayer.shrink_faults(faults, notes);
    ShotTrace trace = replayer.record(faults);
    trace.notes.insert(trace.notes.begin(), notes.begin(), notes.end());

    const auto struck = static_cast<std::size_t>(
        std::ranges::count_if(trace.events, [](const TraceEvent& event) { return event.site.has_value(); }));
    if (faults && trace.result && struck < faults->size()) {
        if (struck == 0) {
            fail(Code::InvalidOption,
                 "none of the listed faults can strike in this shot; they must come from the same program, "
                 "under the same noise");
        }
        trace.notes.push_back(
            fmt::format("only {} of the {} listed could strike, since the shot does not pass the sites of "
                        "the others, or has no fault of that name there",
                        struck, counted(faults->size(), "fault")));
    }
    return trace;
}

}  // namespace hugrun
