#pragma once

#include <any>
#include <atomic>
#include <list>

#include "hugrun/runtime/program.hpp"
#include "runtime/modules/call_log.hpp"
#include "runtime/vm/heap.hpp"
#include "runtime/vm/pace.hpp"
#include "runtime/vm/results.hpp"
#include "runtime/vm/side.hpp"
#include "runtime/vm/store.hpp"

namespace hugrun::analysis {
class Tracer;
}

namespace hugrun::vm {

/// What all the groups of a run share.
struct Environment {
    const Executable& executable;
    const SimulationOptions& simulation;
    std::uint64_t seed;
    Arguments arguments;
    /// By output site: whether the user wants it.
    std::vector<bool> is_kept;
    /// Once this is set, a running group soon stops.
    const std::atomic<bool>& interrupt;
    /// In ascending order.
    std::vector<std::uint64_t> logged_shots;
};

/// Shots to run together.
struct Task {
    std::uint64_t first_shot;
    std::uint32_t size;
    Patience patience = {};
    /// Each lane is the first shot, and differs from the others only in the faults that a script gives it.
    bool are_copies = false;
    /// Whether calls with side effects are recorded, for the groups that run these shots again.
    bool records_calls = false;
};

struct Outcome {
    enum class Kind : std::uint8_t {
        Finished,
        /// The shots before `lane` have finished.
        Interrupted,
        // The rest are for a group of several shots, which must be run again in narrower ones.
        TooSlow,
        TooWide,
        /// A shot panicked, probably the one in `lane`, and none before that one on its side.
        Panicked,
        /// The run was stopped during a call, which may never have returned. If that made it fail, the
        /// results have the panic, as if it were the first shot's.
        StoppedInCall,
    };

    Kind kind;
    lanes::Lane lane = 0;
    /// For `TooWide`, as `lanes::TooWide` has it.
    std::uint32_t most_lanes = UINT32_MAX;
    /// For `Finished`, as `Pace` says.
    bool is_work_shared = false;
};

/// Runs groups of shots, one group after another, on one thread.
///
/// Where shots disagree on what to do next, they part into *sides*, each a mask over the group's lanes. All
/// sides share the heap and the Pauli frames. The one that is furthest behind runs, and sides that reach a
/// meeting point together merge if their quantum states differ by no more than a Pauli. A group of one shot
/// never has a column or a second side.
class Group final : quantum::Host {
  public:
    static constexpr std::size_t kDeepestCall = 1'000'000;

    /// The pool must outlive the results too.
    Group(const Environment& environment, lanes::Pool& pool);

    /// Says how many groups run at once, and how many threads this one may use for a large state.
    void share(unsigned groups, unsigned threads) {
        groups_ = processor_.context().groups = groups;
        processor_.context().threads = threads;
    }
    /// The results are whole only if the outcome is `Finished`.
    Outcome run(const Task& task, Results& results);

    /// If this is set, a running group calls it now and then, so that earlier results need not wait for it.
    /// About once a second it says how many of its own first shots have finished, and otherwise it gives 0.
    std::function<void(lanes::Lane finished)> report_finished;
    /// Returns whether a state has been so large that threads should share it, and not have one each.
    bool has_large_state() const { return processor_.context().most_amplitudes >= std::size_t{1} << 19; }

    /// By address. Their places are not filled in.
    std::unordered_map<Address, Divergence> divergences;

    // What natives and decoders use.

    const Executable& executable() const { return environment_.executable; }
    const SimulationOptions& simulation() const { return environment_.simulation; }
    /// For a native that runs by shot.
    std::uint64_t shot() const { return lanes_.first_shot() + (task_.are_copies ? 0 : *lane_); }
    lanes::Lanes& lanes() { return lanes_; }
    Heap& heap() { return heap_; }
    Store& store() { return store_; }
    modules::CallLog& calls() { return calls_; }
    quantum::Processor& processor() { return processor_; }
    quantum::Modifiers& modifiers() { return side_.quantum.modifiers; }
    std::span<const Word> argument(std::size_t parameter) const { return environment_.arguments[parameter]; }
    Resources& resources(std::size_t index) const { return *resources_[index]; }
    bool keeps(std::uint32_t site) const { return environment_.is_kept[site]; }
    void output(std::uint32_t site, Datum prepared);
    void output_scalar(std::uint32_t site, const Cell& value) {
        results_->output(lanes_, side_.next_record, site, {&value, 1});
    }
    std::uint64_t seed() const { return environment_.seed; }
    /// The current instruction's address, and then those of the calls in progress, the innermost first.
    std::vector<Address> call_stack() const;

    /// The value of the active shots. Those that have another are parted from them, and run the instruction
    /// again, so this must come before the instruction's effects.
    Word uniform(const Cell& cell) { return cell.is_uniform() ? cell.word : part_by_value(cell); }
    /// A word of the heap: the current shot's, or else as `uniform` gives it.
    Word read(Word address) { return lane_ ? heap_.load(address, *lane_) : uniform(heap_.load(address)); }
    std::vector<Word> read(Word address, std::size_t count);

    /// The side's one `T`, which is made on first use. Sides merge only if theirs are equal.
    template <class T>
    T& local() {
        auto found = std::ranges::find_if(side_.locals, [](const std::shared_ptr<Local>& local) {
            return dynamic_cast<const LocalOf<T>*>(local.get()) != nullptr;
        });
        if (found == side_.locals.end()) found = side_.locals.insert(found, std::make_shared<LocalOf<T>>());
        if (found->use_count() > 1) *found = (*found)->clone();
        return static_cast<LocalOf<T>&>(**found).value;
    }
    /// The group's one `T`, for tables of values that never change.
    template <class T>
    T& shared() {
        for (std::any& state : shared_) {
            if (T* found = std::any_cast<T>(&state)) return *found;
        }
        return shared_.emplace_back().emplace<T>();
    }
    /// Counts memory that will be held until the group ends, and panics once there is too much.
    void charge(std::size_t bytes);
    /// Makes this lane the only active one, with the quantum state that its side had before the first call of
    /// this. That spoils the other shots, so the group must then be given up.
    void isolate(lanes::Lane lane);

    /// Strings are numbered: first the program's, then those that this group has made.
    const std::string& string(Word number) const;
    Word add_string(std::string text);

  private:
    friend class analysis::Tracer;

    /// Some lanes that go to an address.
    struct Way {
        Address target;
        lanes::Mask lanes;
    };

    // interpreter.cpp
    /// Returns false if it is interrupted.
    template <bool kWide>
    bool interpret();

    // group.cpp
    void start(const Task& task, Results& results);
    Outcome fail(Shot panic);
    void end(const Instruction& instruction);
    void trace(Shot& shot) const;
    void grow_stack(std::size_t registers);
    void check_pace();
    void collect_garbage();
    void end_resources(bool has_finished);

    // instructions.cpp
    Cell read_register(Register where) const { return side_.registers[side_.base + where]; }
    void write_register(Register where, Cell cell) {
        side_.registers.set(side_.base + where, std::move(cell));
    }
    std::span<const Register> listed(const Instruction& instruction) const {
        return {executable().operands.data() + instruction.b, instruction.a};
    }
    void compute(const Instruction& instruction);
    void access(const Instruction& instruction);
    void output(const Instruction& instruction);
    void allocate_qubit(const Instruction& instruction);
    void apply_gate(const Instruction& instruction);
    void measure(const Instruction& instruction);
    void call_native(const Instruction& instruction);
    void call_wide(const Instruction& instruction);
    void call_by_shot(const Instruction& instruction);

    // sides.cpp
    void branch(const Instruction& instruction);
    void fork(const Instruction& instruction, std::span<Way> ways);
    Rank rank_of_jump(const Instruction& instruction, Address target) const;
    /// These two say whether another side is to run now.
    bool repeat_loop(const Instruction& instruction, Address target);
    bool meet();
    bool merge(Side& other);
    std::unique_ptr<Side> copy_side(lanes::Mask lanes);
    void wait(std::unique_ptr<Side> side);
    std::unique_ptr<Side> pause();
    void yield();
    void run_first_shot();
    void resume_postponed();
    std::size_t other_sides() const { return waiting_.size() + set_aside_.size() + postponed_.size(); }
    /// Returns false if none is left.
    bool take_next();
    void recycle(std::unique_ptr<Side> side);
    Word part_by_value(const Cell& cell);
    void set_aside(lanes::Mask leaving) override;
    void before_copy(std::size_t bytes) override;

    const Environment& environment_;
    lanes::Lanes lanes_;
    modules::CallLog calls_;
    std::vector<std::unique_ptr<Resources>> resources_;
    Heap heap_;
    Store store_;
    Side side_;
    quantum::Processor processor_;
    Results* results_ = nullptr;
    /// While a native or a decoder runs for one shot.
    std::optional<lanes::Lane> lane_;

    std::vector<std::unique_ptr<Side>> waiting_;  // The last is furthest behind.
    std::vector<std::unique_ptr<Side>>
        set_aside_;  // They will merge with no one, and run last in, first out.
    /// These kept an earlier shot waiting, and run once no other side is left.
    std::vector<std::unique_ptr<Side>> postponed_;
    std::vector<std::unique_ptr<Side>> spare_;
    std::optional<quantum::SideState> before_isolation_;

    unsigned groups_ = 1;
    Task task_ = {};
    Pace pace_;

    std::vector<Word> words_;
    std::vector<Cell> cells_;
    std::vector<std::string> strings_;
    /// So many of them were made for pending shots, whose recorded answers may name them.
    std::size_t pending_strings_ = 0;
    std::list<std::any> shared_;
    std::size_t charged_ = 0;
};

/// By output site, whether it has one of the tags. Throws `Error` for a tag that none has.
std::vector<bool> sites_tagged(const Executable& executable, std::span<const std::string> tags);

/// The calls that were inlined to bring an instruction here, the innermost first.
void append_place(const Executable& executable, Address address, std::vector<StackFrame>& stack);

}  // namespace hugrun::vm
