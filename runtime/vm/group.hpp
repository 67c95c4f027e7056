#pragma once

#include <any>
#include <atomic>
#include <chrono>
#include <list>

#include "hugrun/runtime/program.hpp"
#include "runtime/vm/heap.hpp"
#include "runtime/vm/results.hpp"
#include "runtime/vm/side.hpp"

namespace hugrun::analysis {
class Tracer;
}

namespace hugrun::vm {

using Clock = std::chrono::steady_clock;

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
    /// How long they may take, once they have begun to differ.
    Clock::duration patience = Clock::duration::max();
    /// Each second before that adds so many to the patience.
    unsigned grace = 0;
    /// Each lane is the first shot, and differs from the others only in the faults that a script gives it.
    bool are_copies = false;
};

struct Outcome {
    enum class Kind : std::uint8_t {
        Finished,
        Interrupted,
        // The rest are for a group of several shots, which must be run again in narrower ones.
        TooSlow,
        TooWide,
        /// A shot panicked, probably the one in `lane`, and none before that one on its side.
        Panicked,
    };

    Kind kind;
    lanes::Lane lane = 0;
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
        groups_ = groups;
        processor_.engine.threads = threads;
    }
    /// The results are whole only if the outcome is `Finished`.
    Outcome run(const Task& task, Results& results);

    /// By address. Their places are not filled in.
    std::unordered_map<Address, Divergence> divergences;
    bool has_used_vector = false;

    // What natives and decoders use.

    const Executable& executable() const { return environment_.executable; }
    const SimulationOptions& simulation() const { return environment_.simulation; }
    /// For a native that runs by shot.
    std::uint64_t shot() const { return lanes_.first_shot() + (task_.are_copies ? 0 : *lane_); }
    lanes::Lanes& lanes() { return lanes_; }
    Heap& heap() { return heap_; }
    quantum::Processor& processor() { return processor_; }
    quantum::Modifiers& modifiers() { return side_.track.modifiers; }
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
    void check_time();
    void note_difference();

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
    void yield();
    /// Returns false if none is left.
    bool take_next();
    void recycle(std::unique_ptr<Side> side);
    Word part_by_value(const Cell& cell);
    void set_aside(lanes::Mask leaving) override;
    void before_copy(std::size_t bytes) override;

    const Environment& environment_;
    std::vector<std::unique_ptr<Resources>> resources_;
    lanes::Lanes lanes_;
    Heap heap_;
    Side side_;
    quantum::Processor processor_;
    Results* results_ = nullptr;
    /// While a native or a decoder runs for one shot.
    std::optional<lanes::Lane> lane_;

    std::vector<std::unique_ptr<Side>> waiting_;  // The last is furthest behind.
    std::vector<std::unique_ptr<Side>>
        set_aside_;  // They will merge with no one, and run last in, first out.
    std::vector<std::unique_ptr<Side>> spare_;

    unsigned groups_ = 1;
    Task task_ = {};
    Clock::time_point started_;
    bool has_differed_ = false;
    int fuel_ = 0;  // The time is checked when this runs out.

    std::vector<Word> words_;
    std::vector<Cell> cells_;
    std::vector<std::string> strings_;
    std::list<std::any> shared_;
    std::size_t charged_ = 0;
};

/// By output site, whether it has one of the tags. Throws `Error` for a tag that none has.
std::vector<bool> sites_tagged(const Executable& executable, std::span<const std::string> tags);

/// The calls that were inlined to bring an instruction here, the innermost first.
void append_place(const Executable& executable, Address address, std::vector<StackFrame>& stack);

}  // namespace hugrun::vm
