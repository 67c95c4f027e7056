#pragma once

#include "runtime/vm/interpreter.hpp"

namespace hugrun::vm {

/// Says how the run of a group ended.
struct Outcome {
    enum class Kind : std::uint8_t {
        Finished,
        /// The run was stopped. The shots before `lane` have finished.
        Interrupted,
        // The rest are for a group of several shots, which must be run again in narrower groups.
        TooSlow,
        TooWide,
        /// A shot panicked, probably the one in `lane`. No earlier shot of its side did.
        Panicked,
        /// The run was stopped during a call, which might never have returned. If that made the call fail,
        /// the results have the panic, as if it were the first shot's.
        StoppedInCall,
    };

    Kind kind;
    lanes::Lane lane = 0;
    /// For `TooWide`: no wider group can run the program.
    std::uint32_t most_lanes = UINT32_MAX;
    /// For `Finished`: what `Pace::is_work_shared` said.
    bool is_work_shared = false;
};

/// Runs one group after another to its end, on one thread. It checks each group's progress as it goes, and
/// turns whatever the interpreter throws into an outcome or a shot's panic.
class GroupRunner {
  public:
    /// The pool must outlive this, and the results too.
    GroupRunner(const Environment& environment, lanes::Pool& pool);

    /// Says how many groups run at once, and how many threads this one may use for a large state.
    void share_machine(unsigned groups, unsigned threads) {
        processor().context().groups = groups;
        processor().context().threads = threads;
    }
    /// The results are complete only if the outcome is `Finished`.
    Outcome run(const Task& task, Results& results);

    /// If this is set, it is called now and then while a group runs, so that earlier results need not wait.
    /// About once a second it is told how many of the group's first shots have finished, and otherwise 0.
    std::function<void(lanes::Lane finished)> report_finished;
    /// Returns whether a state has been so large that threads should share it, and not have one each.
    bool has_large_state() { return processor().context().most_amplitudes >= std::size_t{1} << 19; }

    Interpreter& interpreter() { return interpreter_; }
    const Executable& executable() const { return interpreter_.executable(); }
    quantum::Processor& processor() { return interpreter_.processor(); }
    lanes::Lanes& lanes() { return interpreter_.group().lanes; }
    CallStack call_stack() { return interpreter_.side().call_stack(); }

  private:
    /// Returns false if the group is too slow to go on. Another side may be running afterwards.
    bool check_progress();
    Outcome::Kind run_to_end();
    /// Returns whether the running group could be given up and run again, with no effect repeated.
    bool can_start_again();
    /// Runs the group, and again on another simulator if it outgrows its first.
    Outcome::Kind run_where_it_fits(Task task, Results& results);
    /// Says why a single shot fits no simulator, with the size that the whole of it needs.
    std::string explain_refusal(const Task& task);
    Outcome report_panic(const Task& task, Results& results, Shot panic);

    Interpreter interpreter_;
    /// Whether a group might start again on another simulator, so that even a single shot records its calls.
    bool may_start_again_;
};

}  // namespace hugrun::vm
