// The loop that runs bytecode. Each handler ends by jumping straight to the next one, through a table that
// is made from the same rows as `Opcode`. The loop is compiled for one shot and for a wide group, and each of
// those again for an observer. The loop for one shot is the reference that the others must agree with.
//
// These rules hold here, in instructions.cpp and in every native:
//
// 1. An instruction works for the active lanes. In a wide group a handler stays in the loop only while its
//    operands are uniform, and otherwise calls a method that works on cells.
// 2. Registers belong to the running side. The heap, the Pauli frames and the results are shared by all
//    sides, so unless `lanes.is_alone` is set, a write to them must keep what the other lanes hold.
// 3. Asking for one value of a cell (`uniform`), and most calls of the processor, may split the side. The
//    lanes that leave run the same instruction again from its start. So an instruction asks for all such
//    values before it has any effect, and writes its results last. The processor itself skips those steps of
//    a gate that the lanes have already done.
// 4. `side.next` is stale while the loop runs. It is stored before any call that may split the side or ask
//    where it is, and whenever the loop is left.
// 5. The loop caches pointers to the registers and the heap. Allocating an array or running a native may move
//    the heap, and a call may move the registers. Once another side may be running, go to `resume`, which
//    loads them all again.
// 6. Every loop and every recursion passes through `HUGRUN_GO_TO`, which is where a stop is noticed and where
//    the interpreter pauses for its runner.
// 7. Sides merge only at merge points, and only between instructions. A side that split off in the middle of
//    an instruction (`is_midway`) first runs that instruction.
// 8. An exception ends the group, so nothing need be restored after one.

#include "runtime/vm/interpreter.hpp"

#include "extension/fail.hpp"
#include "runtime/bytecode/panic.hpp"

namespace hugrun::vm {
namespace {

using bytecode::extended;
using bytecode::floor_quotient;

[[noreturn]] void misuse(const char* message) { throw bytecode::Panic{bytecode::kMisusePanic, message}; }

/// Returns the borrow flag of an element, which must not be borrowed. Its first slot is one plane further on.
Word* present(Word* heap, Word array, Word index) {
    Word* const flag = heap + array + index;
    if (*flag != 0) [[unlikely]]
        misuse(bytecode::kBorrowed);
    return flag;
}

/// Selects by a mask, since the CPU cannot predict a branch on data.
Word choose(Word condition, Word yes, Word no) {
    Word mask = -static_cast<Word>(condition != 0);
    asm("" : "+r"(mask));  // Or the compiler makes a branch of it again.
    return no ^ ((yes ^ no) & mask);
}

/// A native with no more operands or results than this is called from within the loop.
constexpr std::size_t kFewWords = 8;

/// Calls `visit(i)` for each i below `count`, with no loop.
template <class Visit>
[[gnu::always_inline]] inline void for_few_words(std::size_t count, const Visit& visit) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kFewWords; ++i) {
        if (i == count) return;
        visit(i);
    }
}

/// Stores the loop's place in the running side, however the loop is left.
struct Bookmark {
    Address& next;
    const Instruction* code;
    const Instruction*& at;

    [[gnu::always_inline]] ~Bookmark() { next = static_cast<Address>(at - code); }
};

void check_index(Word index, std::uint32_t length) {
    if (index >= length) [[unlikely]]
        misuse(bytecode::kOutOfBounds);
}

}  // namespace

Interpreter::Interpreter(const Environment& environment, lanes::Pool& pool)
    : group_(environment, pool),
      scheduler_(environment.executable, group_.lanes, pace_, processor_),
      processor_(environment.simulation, environment.seed, group_.lanes, scheduler_.side.quantum, scheduler_),
      context_(group_, scheduler_, processor_) {
    processor_.context().stop = &environment.interrupt;
}

void Interpreter::set_observer(Observer& observer) {
    observer_ = &observer;
    observed_handlers_ = {};
}

void Interpreter::start(const Task& task, Results& results) {
    pace_.start(task.time_limit, task.size);
    scheduler_.start(task.size > 1);
    group_.clear();
    cells_.clear();
    group_.lanes.start(task.first_shot, task.size, task.are_copies);
    group_.calls.start(task.records_calls);
    group_.results = &results;
    results.start(group_.lanes);
    results.journal = {task.first_shot, group_.environment.logged_shots};
    for (const auto& resources : group_.resources) resources->start_shot(results.journal);
    // This throws if the simulator's device is missing, and the results must be ready for that panic.
    processor_.start();
    if (observer_ != nullptr) observer_->start_group();
}

void Interpreter::grow_stack(std::size_t registers) {
    constexpr std::size_t kMostRegisters = std::size_t{1} << 28;
    const std::size_t depth = side().depth;
    if (depth == kDeepestCall || registers > kMostRegisters)
        throw bytecode::Panic{bytecode::kRuntimePanic,
                              fmt::format("stack overflow: calls are nested {} deep", depth)};
    if (registers > side().registers.words.size())
        side().registers.resize(std::min(2 * registers, kMostRegisters), is_wide());
    if (depth == side().frames.size()) side().frames.resize(std::min(2 * depth + 16, kDeepestCall));
}

template <bool kWide, bool kObserved>
Interpreter::Status Interpreter::interpret() {
    // clang-format off
#define HUGRUN_ARITHMETIC_LABELS(name, ...) &&name, &&name##Imm,
#define HUGRUN_COMPARISON_LABELS(name, ...) &&name, &&name##Imm, &&Jump##name, &&Jump##name##Imm,
#define HUGRUN_LABEL(name, ...) &&name,
    static const void* const kHandlers[] = {
        HUGRUN_ARITHMETIC(HUGRUN_ARITHMETIC_LABELS)
        HUGRUN_COMPARISONS(HUGRUN_COMPARISON_LABELS)
        HUGRUN_OPCODES(HUGRUN_LABEL)
    };

    const void* const* handlers = kHandlers;
    const Executable& program = executable();
    Side& side = scheduler_.side;
    const Instruction* const code = program.code.data();
    const std::uint32_t* const lists = program.operands.data();
    const std::atomic<bool>& interrupt = group_.environment.interrupt;
    const Instruction* at = code + side.next;
    const Bookmark bookmark{side.next, code, at};
    Word* r = nullptr;
    lanes::Block* columns = nullptr;
    Word* heap = nullptr;
    lanes::Block* heap_columns = nullptr;
    Address target = 0;
    // A single shot looks at the stop flag, and pauses, once in so many jumps.
    int jumps_left = 1024;
    if constexpr (kObserved) {
        std::vector<const void*>& table = observed_handlers_[kWide ? 1 : 0];
        for (std::size_t i = table.size(); i < std::size(kHandlers); ++i)
            table.push_back(observer_->watches(static_cast<Opcode>(i)) ? &&observe : kHandlers[i]);
        handlers = table.data();
    }

#define HUGRUN_HERE static_cast<Address>(at - code)
#define HUGRUN_EXECUTE goto* (kObserved ? handlers : kHandlers)[static_cast<std::size_t>(at->opcode)]
#define HUGRUN_DISPATCH                              \
    if (kWide && !group_.lanes.is_alone) goto among_sides; \
    HUGRUN_EXECUTE
#define HUGRUN_NEXT ++at; HUGRUN_DISPATCH
    // Every loop and every recursion passes through here.
#define HUGRUN_GO_TO(address)                                                      \
    if (kWide) { target = (address); goto jump; }                                  \
    at = code + (address);                                                         \
    if (--jumps_left < 0) [[unlikely]] goto pause;                                 \
    HUGRUN_EXECUTE
    // After work that may have been slow, a stop is noticed at the next jump.
#define HUGRUN_MIND_STOP if (!kWide && interrupt.load(std::memory_order_relaxed)) jumps_left = 0
    // A method may split the side, whose copy must know where it is.
#define HUGRUN_CALL(method) side.next = HUGRUN_HERE; method(*at); HUGRUN_MIND_STOP
#define HUGRUN_IF_COLUMN(first, second, label) if (kWide && (columns[at->first] || columns[at->second])) goto label
#define HUGRUN_FIND_HEAP heap = group_.heap.words(); heap_columns = group_.heap.columns()
#define HUGRUN_FIND_SIDE                                            \
    at = code + side.next;                                          \
    r = side.registers.words.data() + side.base;                    \
    if (kWide) columns = side.registers.columns.data() + side.base; \
    HUGRUN_FIND_HEAP
    // An access stays in the loop if all that it touches is uniform and, should it write, no other side lives.
#define HUGRUN_ACCESS(array, index, other, writes)                                                   \
    if (kWide && (columns[at->array] || columns[at->index] || columns[at->other] ||                  \
                  ((writes) && !group_.lanes.is_alone) || heap_columns[r[at->array] + r[at->index]] ||     \
                  heap_columns[r[at->array] + r[at->index] + at->d]))                                \
        goto access_cells
#define HUGRUN_SET(value) r[at->a] = (value); if (kWide) columns[at->a].reset()

#define HUGRUN_COMPUTE(name, result)                                                     \
    name:      HUGRUN_IF_COLUMN(b, c, compute_columns);                                  \
               { const Word a = r[at->b], b = r[at->c];        HUGRUN_SET(result); }     \
               HUGRUN_NEXT;                                                              \
    name##Imm: HUGRUN_IF_COLUMN(b, b, compute_columns);                                  \
               { const Word a = r[at->b], b = extended(at->c); HUGRUN_SET(result); }     \
               HUGRUN_NEXT;
#define HUGRUN_ARITHMETIC_HANDLERS(name, commutes, result) HUGRUN_COMPUTE(name, result)
#define HUGRUN_COMPARISON_HANDLERS(name, negated, exchanged, result)                                        \
    HUGRUN_COMPUTE(name, result)                                                                            \
    Jump##name:      HUGRUN_IF_COLUMN(a, b, branch_on_columns);                                             \
                     if (const Word a = r[at->a], b = r[at->b]; result) { HUGRUN_GO_TO(at->d); }            \
                     HUGRUN_NEXT;                                                                           \
    Jump##name##Imm: HUGRUN_IF_COLUMN(a, a, branch_on_columns);                                             \
                     if (const Word a = r[at->a], b = extended(at->b); result) { HUGRUN_GO_TO(at->d); }     \
                     HUGRUN_NEXT;

resume:
    HUGRUN_FIND_SIDE;
    if (kWide && pace_.is_sample_due()) return Status::Paused;
    if (interrupt.load(std::memory_order_relaxed)) return Status::Interrupted;
    if (kWide && std::exchange(side.is_midway, false)) HUGRUN_EXECUTE;
    HUGRUN_DISPATCH;

    HUGRUN_ARITHMETIC(HUGRUN_ARITHMETIC_HANDLERS)
    HUGRUN_COMPARISONS(HUGRUN_COMPARISON_HANDLERS)
    // clang-format on

Const:
    HUGRUN_SET(Word{at->c} << 32 | at->b);
    HUGRUN_NEXT;
Move:
    r[at->a] = r[at->b];
    if (kWide) columns[at->a] = columns[at->b];
    HUGRUN_NEXT;
Select:
    HUGRUN_IF_COLUMN(b, b, compute_columns);
    HUGRUN_IF_COLUMN(c, d, compute_columns);
    HUGRUN_SET(choose(r[at->b], r[at->c], r[at->d]));
    HUGRUN_NEXT;
Apply:
    HUGRUN_IF_COLUMN(b, c, compute_columns);
    HUGRUN_SET(program.scalar_functions[at->d](r[at->b], r[at->c]));
    HUGRUN_NEXT;
Jump:
    HUGRUN_GO_TO(at->d);
Switch:
    HUGRUN_IF_COLUMN(a, a, branch_on_columns);
    HUGRUN_GO_TO(lists[at->b + std::min<Word>(r[at->a], at->c - 1)]);

LoadStatic:
    HUGRUN_IF_COLUMN(b, b, compute_columns);
    HUGRUN_SET(program.static_data[r[at->b] + at->d]);
    HUGRUN_NEXT;
Alloc:
    HUGRUN_SET(group_.heap.allocate(at->d));
    HUGRUN_MIND_STOP;
    HUGRUN_FIND_HEAP;
    HUGRUN_NEXT;
Free:
    HUGRUN_IF_COLUMN(a, a, access_cells);
    group_.heap.free(r[at->a], at->d);
    HUGRUN_NEXT;
Load:
    HUGRUN_ACCESS(b, c, c, false);
    HUGRUN_SET(heap[r[at->b] + r[at->c] + at->d]);
    HUGRUN_NEXT;
Store:
    HUGRUN_ACCESS(a, b, c, true);
    heap[r[at->a] + r[at->b] + at->d] = r[at->c];
    HUGRUN_NEXT;
GuardedGet:
    if (kWide || kObserved) goto JumpGeUImm;
    if (r[at->a] >= extended(at->b)) [[unlikely]]
        goto Jump;
    ++at;
Get:
    HUGRUN_ACCESS(b, c, c, false);
    HUGRUN_SET(present(heap, r[at->b], r[at->c])[at->d]);
    HUGRUN_NEXT;
GuardedSet:
    if (kWide || kObserved) goto JumpGeUImm;
    if (r[at->a] >= extended(at->b)) [[unlikely]]
        goto Jump;
    ++at;
Set:
    HUGRUN_ACCESS(a, b, c, true);
    present(heap, r[at->a], r[at->b])[at->d] = r[at->c];
    HUGRUN_NEXT;
Take : {
    HUGRUN_IF_COLUMN(c, c, access_cells);
    check_index(r[at->c], at->d);
    HUGRUN_ACCESS(b, c, c, true);
    Word* const flag = present(heap, r[at->b], r[at->c]);
    *flag = 1;
    HUGRUN_SET(flag[at->d]);
    HUGRUN_NEXT;
}
Put : {
    HUGRUN_IF_COLUMN(b, b, access_cells);
    check_index(r[at->b], at->d);
    HUGRUN_ACCESS(a, b, c, true);
    Word* const flag = heap + r[at->a] + r[at->b];
    if (*flag == 0) [[unlikely]]
        misuse(bytecode::kNotBorrowed);
    *flag = 0;
    flag[at->d] = r[at->c];
    HUGRUN_NEXT;
}

Output:
    HUGRUN_CALL(output);
    HUGRUN_NEXT;
Qubit:
    HUGRUN_CALL(allocate_qubit);
    HUGRUN_NEXT;
Gate:
    if (kWide) pace_.count(Pace::Step::Shared);
    HUGRUN_CALL(apply_gate);
    // A gate on a large state takes long enough to be worth a look at the flag.
    HUGRUN_GO_TO(HUGRUN_HERE + 1);
Measure:
    if (kWide) pace_.count(Pace::Step::Shared);
    HUGRUN_CALL(measure);
    HUGRUN_NEXT;
Await:
    processor_.wait_for_results();
    HUGRUN_NEXT;
Native:
    if (const bytecode::Native& native = program.natives[at->d];
        !kWide && native.run && at->a <= kFewWords && at->c <= kFewWords) {
        // A single shot's registers are all plain words.
        Word operands[kFewWords];
        Word results[kFewWords];
        const Register* const list = lists + at->b;
        for_few_words(at->a, [&](std::size_t i) { operands[i] = r[list[i]]; });
        side.next = HUGRUN_HERE;
        group_.current_lane = 0;
        native.run(context_, operands, results);
        for_few_words(at->c, [&, written = list + at->a](std::size_t i) { r[written[i]] = results[i]; });
        HUGRUN_MIND_STOP;
    } else {
        HUGRUN_CALL(call_native);
    }
    if (kObserved) observer_->after_native(*at);
    if (group_.store.is_collection_due()) [[unlikely]]
        collect_garbage();
    HUGRUN_FIND_HEAP;
    HUGRUN_NEXT;

CallIndirect:
    side.next = HUGRUN_HERE;
    if (kWide) side.write(lists[at->b], {uniform(lists[at->b])});
Call : {
    const bool indirect = at->opcode == Opcode::CallIndirect;
    const Register* const arguments = lists + at->b + (indirect ? 1 : 0);
    const std::uint32_t count = at->a - (indirect ? 1 : 0);
    const bytecode::Function& callee = program.functions[indirect ? r[arguments[-1]] : at->d];
    const std::size_t top = std::size_t{side.base} + at->c + callee.frame_size;
    if (top > side.registers.words.size() || side.depth == side.frames.size()) [[unlikely]] {
        grow_stack(top);
        r = side.registers.words.data() + side.base;
        if (kWide) columns = side.registers.columns.data() + side.base;
    }
    side.frames[side.depth++] = {HUGRUN_HERE, side.base};
    for (std::uint32_t i = 0; i < count; ++i) {
        r[at->c + i] = r[arguments[i]];
        if (kWide) columns[at->c + i] = columns[arguments[i]];
    }
    side.base += at->c;
    r += at->c;
    if (kWide) columns += at->c;
    if (kWide || kObserved) side.top = static_cast<std::uint32_t>(top);
    at = code + callee.entry;
    if (kWide) goto poll;
    HUGRUN_GO_TO(callee.entry);
}
Return : {
    if (side.depth == 0) goto Exit;
    const Side::Frame frame = side.frames[--side.depth];
    const Instruction* const call = code + frame.call;
    const Register* const results = lists + call->b + call->a;
    r -= call->c;
    if (kWide) columns -= call->c;
    if (kWide || kObserved) side.top = side.base;
    for (std::uint32_t i = 0; i < at->a; ++i) {
        r[results[i]] = r[call->c + lists[at->b + i]];
        if (kWide) columns[results[i]] = columns[call->c + lists[at->b + i]];
    }
    side.base = frame.base;
    at = call;
    HUGRUN_NEXT;
}
Panic:
Exit:
    HUGRUN_CALL(end_shots);
    if (!kWide || group_.lanes.is_alone) return Status::Finished;
    scheduler_.finish_side();
    goto resume;

pause:
    return interrupt.load(std::memory_order_relaxed) ? Status::Interrupted : Status::Paused;

observe:
    __attribute__((unused));
    if constexpr (kObserved) {
        side.next = HUGRUN_HERE;
        bool goes_on = false;
        try {
            goes_on = observer_->before_instruction();
        } catch (...) {
            at = code + side.next;
            throw;
        }
        HUGRUN_FIND_SIDE;
        if (!goes_on) return Status::Finished;
        goto* kHandlers[static_cast<std::size_t>(at->opcode)];
    }
    __builtin_unreachable();

    // The rest is for wide groups.
compute_columns:
    compute(*at);
    HUGRUN_NEXT;
access_cells:
    access(*at);
    HUGRUN_NEXT;
branch_on_columns:
    HUGRUN_CALL(branch);
    goto resume;
among_sides:
    if (program.is_merge_point[HUGRUN_HERE] != 0 && scheduler_.has_waiting_sides()) {
        side.next = HUGRUN_HERE;
        if (scheduler_.arrive_at_merge_point()) goto resume;
    }
    HUGRUN_EXECUTE;
jump:
    if (!group_.lanes.is_alone && target <= HUGRUN_HERE) {
        side.next = HUGRUN_HERE;
        if (scheduler_.wait_to_repeat_loop(target)) goto resume;
    }
    at = code + target;
poll:
    if (pace_.count_jump()) {
        side.next = HUGRUN_HERE;
        goto resume;
    }
    if (interrupt.load(std::memory_order_relaxed)) return Status::Interrupted;
    HUGRUN_DISPATCH;
}

Interpreter::Status Interpreter::run() {
    if (observer_ != nullptr) return is_wide() ? interpret<true, true>() : interpret<false, true>();
    return is_wide() ? interpret<true, false>() : interpret<false, false>();
}

}  // namespace hugrun::vm
