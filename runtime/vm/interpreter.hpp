// runtime/vm: runs bytecode, for many shots at once.
//
// The shots that run together are a *group*, and each is a *lane* of it. Three classes share the work:
//
// - `Interpreter`, below, runs instructions for the active lanes. Start here, and with the rules at the top
//   of interpreter.cpp.
// - `Scheduler` splits the lanes into *sides* where they disagree, chooses which side runs, and merges them.
// - `GroupRunner` starts a group, gives it up if it is too slow or too large, and reports how it ended.
//
// runner.cpp spreads a run's groups over threads, and `Sizer` chooses their width. Natives see only a
// `NativeContext`. To follow a run instruction by instruction, write an `Observer`.

#pragma once

#include "runtime/vm/native_context.hpp"
#include "runtime/vm/observer.hpp"
#include "runtime/vm/results.hpp"
#include "runtime/vm/scheduler.hpp"

namespace hugrun::vm {

/// Shots to run together.
struct Task {
    std::uint64_t first_shot;
    std::uint32_t size;
    TimeLimit time_limit = {};
    /// Whether every lane is the first shot, and differs from the others only in the faults that a script
    /// gives it.
    bool are_copies = false;
    /// Whether calls with side effects are recorded, for the groups that run these shots again.
    bool records_calls = false;
};

/// Runs the instructions of one group after another, on one thread.
class Interpreter {
  public:
    static constexpr std::size_t kDeepestCall = 1'000'000;

    /// Says why `run` has returned.
    enum class Status : std::uint8_t {
        Finished,
        /// It is time to check the group's progress, and then to call `run` again.
        Paused,
        Interrupted,
    };

    /// The pool must outlive this, and the results too.
    Interpreter(const Environment& environment, lanes::Pool& pool);

    /// The observer must last for as long as groups are run.
    void set_observer(Observer& observer);
    Observer* observer() const { return observer_; }

    /// Puts a new group at the program's first instruction.
    void start(const Task& task, Results& results);
    /// Goes on from the running side's next instruction. Throws `Panic` or `Error` for a shot that fails, and
    /// `lanes::TooWide` if the group needs too much memory.
    Status run();

    const Executable& executable() const { return group_.environment.executable; }
    Group& group() { return group_; }
    NativeContext& context() { return context_; }
    Pace& pace() { return pace_; }
    Scheduler& scheduler() { return scheduler_; }
    Side& side() { return scheduler_.side; }
    quantum::Processor& processor() { return processor_; }

  private:
    // These are in interpreter.cpp.
    template <bool kWide, bool kObserved>
    Status interpret();
    void grow_stack(std::size_t registers);

    // These are in instructions.cpp.
    bool is_wide() const { return group_.lanes.size() > 1; }
    /// Returns a register's value in the lanes that stay active, as `NativeContext::uniform` does.
    Word uniform(Register where) { return context_.uniform(side().read(where)); }
    void compute(const Instruction& instruction);
    void access(const Instruction& instruction);
    void branch(const Instruction& instruction);
    void output(const Instruction& instruction);
    void allocate_qubit(const Instruction& instruction);
    void apply_gate(const Instruction& instruction);
    /// Returns whether the rest of the running side's shots may do anything with qubits but free them.
    bool may_use_qubits_again();
    void measure(const Instruction& instruction);
    void call_native(const Instruction& instruction);
    void call_wide(const Instruction& instruction);
    void call_by_shot(const Instruction& instruction);
    void end_shots(const Instruction& instruction);
    void collect_garbage();

    Group group_;
    Pace pace_;
    Scheduler scheduler_;
    quantum::Processor processor_;
    NativeContext context_;

    Observer* observer_ = nullptr;
    /// For a single shot and for a wide group: the handler of each opcode while there is an observer.
    std::array<std::vector<const void*>, 2> observed_handlers_;

    // These two are scratch space for one instruction.
    std::vector<Word> words_;
    std::vector<Cell> cells_;
};

}  // namespace hugrun::vm
