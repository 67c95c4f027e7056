// The loop that runs bytecode. Each handler ends by jumping straight to the next one, through a table that
// is made from the same rows as `Opcode`. It is compiled twice: for one shot, and for a wide group, where a
// handler leaves the loop if an operand is a column.

#include "runtime/bytecode/panic.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::vm {
namespace {

[[noreturn]] void misuse(const char* message) { throw Panic{kMisusePanic, message}; }

/// The element's borrow flag; its first slot is `length` words on.
Word* present(Word* heap, Word array, Word index) {
    Word* const flag = heap + array + index;
    if (*flag != 0) [[unlikely]]
        misuse(kBorrowed);
    return flag;
}

/// By a mask, since the processor cannot predict a branch on data.
Word choose(Word condition, Word yes, Word no) {
    Word mask = -static_cast<Word>(condition != 0);
    asm("" : "+r"(mask));  // Or the compiler makes a branch of it again.
    return no ^ ((yes ^ no) & mask);
}

struct Bookmark {
    Address& next;
    const Instruction* code;
    const Instruction*& at;

    [[gnu::always_inline]] ~Bookmark() { next = static_cast<Address>(at - code); }
};

void check_index(Word index, std::uint32_t length) {
    if (index >= length) [[unlikely]]
        misuse(kOutOfBounds);
}

}  // namespace

template <bool kWide>
bool Group::interpret() {
    // clang-format off
#define HUGRUN_ARITHMETIC_LABELS(name, ...) &&name, &&name##Imm,
#define HUGRUN_COMPARISON_LABELS(name, ...) &&name, &&name##Imm, &&Jump##name, &&Jump##name##Imm,
#define HUGRUN_LABEL(name, ...) &&name,
    static const void* const kHandlers[] = {
        HUGRUN_ARITHMETIC(HUGRUN_ARITHMETIC_LABELS)
        HUGRUN_COMPARISONS(HUGRUN_COMPARISON_LABELS)
        HUGRUN_OPCODES(HUGRUN_LABEL)
    };

    const Executable& program = executable();
    const Instruction* const code = program.code.data();
    const std::uint32_t* const lists = program.operands.data();
    const std::atomic<bool>& interrupt = environment_.interrupt;
    const Instruction* at = code + side_.next;
    // However this function is left, the side knows where it was.
    const Bookmark bookmark{side_.next, code, at};
    Word* r = nullptr;
    lanes::Block* columns = nullptr;
    Word* heap = nullptr;
    lanes::Block* heap_columns = nullptr;
    Address target = 0;
    // A single shot looks at the stop flag, and reports, once in so many jumps.
    constexpr int kJumpsPerReport = 1024;
    int jumps_left = kJumpsPerReport;

#define HUGRUN_HERE static_cast<Address>(at - code)
#define HUGRUN_EXECUTE goto* kHandlers[static_cast<std::size_t>(at->opcode)]
#define HUGRUN_DISPATCH                              \
    if (kWide && !lanes_.is_alone) goto accompanied; \
    HUGRUN_EXECUTE
#define HUGRUN_NEXT ++at; HUGRUN_DISPATCH
    // Every loop and every recursion passes through here.
#define HUGRUN_GO_TO(address)                                                      \
    if (kWide) { target = (address); goto jump; }                                  \
    at = code + (address);                                                         \
    if (--jumps_left < 0) [[unlikely]] goto report;                                \
    HUGRUN_EXECUTE
    // After work that may have been slow, a stop is noticed at the next jump.
#define HUGRUN_MIND_STOP if (!kWide && interrupt.load(std::memory_order_relaxed)) jumps_left = 0
    // A method may part the side, whose copy must know where it is.
#define HUGRUN_CALL(method) side_.next = HUGRUN_HERE; method(*at); HUGRUN_MIND_STOP
#define HUGRUN_IF_COLUMN(first, second, label) if (kWide && (columns[at->first] || columns[at->second])) goto label
#define HUGRUN_FIND_HEAP heap = heap_.words(); heap_columns = heap_.columns()
    // An access stays in the loop if all that it touches is uniform and, should it write, no other side lives.
#define HUGRUN_ACCESS(array, index, other, writes)                                                   \
    if (kWide && (columns[at->array] || columns[at->index] || columns[at->other] ||                  \
                  ((writes) && !lanes_.is_alone) || heap_columns[r[at->array] + r[at->index]] ||     \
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
    if (kWide && pace_.is_sample_due()) check_pace();
    at = code + side_.next;
    r = side_.registers.words.data() + side_.base;
    if (kWide) columns = side_.registers.columns.data() + side_.base;
    HUGRUN_FIND_HEAP;
    if (interrupt.load(std::memory_order_relaxed)) goto interrupted;
    if (std::exchange(side_.is_midway, false)) HUGRUN_EXECUTE;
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
    HUGRUN_SET(heap_.allocate(at->d));
    HUGRUN_MIND_STOP;
    HUGRUN_FIND_HEAP;
    HUGRUN_NEXT;
Free:
    HUGRUN_IF_COLUMN(a, a, access_cells);
    heap_.free(r[at->a], at->d);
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
    if (kWide) goto JumpGeUImm;
    if (r[at->a] >= extended(at->b)) [[unlikely]]
        goto Jump;
    ++at;
Get:
    HUGRUN_ACCESS(b, c, c, false);
    HUGRUN_SET(present(heap, r[at->b], r[at->c])[at->d]);
    HUGRUN_NEXT;
GuardedSet:
    if (kWide) goto JumpGeUImm;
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
        misuse(kNotBorrowed);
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
Native:
    HUGRUN_CALL(call_native);
    if (store_.is_collection_due() && !program.lends_handles) [[unlikely]]
        collect_garbage();
    HUGRUN_FIND_HEAP;
    HUGRUN_NEXT;

CallIndirect:
    side_.next = HUGRUN_HERE;
    if (kWide) write_register(lists[at->b], {uniform(read_register(lists[at->b]))});
Call : {
    const bool indirect = at->opcode == Opcode::CallIndirect;
    const Register* const arguments = lists + at->b + (indirect ? 1 : 0);
    const std::uint32_t count = at->a - (indirect ? 1 : 0);
    const Function& callee = program.functions[indirect ? r[arguments[-1]] : at->d];
    const std::size_t top = std::size_t{side_.base} + at->c + callee.frame_size;
    if (top > side_.registers.words.size() || side_.depth == side_.frames.size()) [[unlikely]] {
        grow_stack(top);
        r = side_.registers.words.data() + side_.base;
        if (kWide) columns = side_.registers.columns.data() + side_.base;
    }
    side_.frames[side_.depth++] = {HUGRUN_HERE, side_.base};
    for (std::uint32_t i = 0; i < count; ++i) {
        r[at->c + i] = r[arguments[i]];
        if (kWide) columns[at->c + i] = columns[arguments[i]];
    }
    side_.base += at->c;
    r += at->c;
    if (kWide) {
        columns += at->c;
        side_.top = static_cast<std::uint32_t>(top);
    }
    at = code + callee.entry;
    if (kWide) goto poll;
    HUGRUN_GO_TO(callee.entry);
}
Return : {
    if (side_.depth == 0) goto Exit;
    const Side::Frame frame = side_.frames[--side_.depth];
    const Instruction* const call = code + frame.call;
    const Register* const results = lists + call->b + call->a;
    r -= call->c;
    if (kWide) {
        columns -= call->c;
        side_.top = side_.base;
    }
    for (std::uint32_t i = 0; i < at->a; ++i) {
        r[results[i]] = r[call->c + lists[at->b + i]];
        if (kWide) columns[results[i]] = columns[call->c + lists[at->b + i]];
    }
    side_.base = frame.base;
    at = call;
    HUGRUN_NEXT;
}
Panic:
Exit:
    HUGRUN_CALL(end);
    if (!kWide || lanes_.is_alone) return true;
    lanes_.living = lanes_.without(lanes_.living, lanes_.active);
    take_next();
    goto resume;

report:
    if (interrupt.load(std::memory_order_relaxed)) goto interrupted;
    if (report_finished) report_finished(0);
    jumps_left = kJumpsPerReport;
    HUGRUN_EXECUTE;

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
accompanied:
    if (program.is_meeting[HUGRUN_HERE] != 0 && !waiting_.empty()) {
        side_.next = HUGRUN_HERE;
        if (meet()) goto resume;
    }
    HUGRUN_EXECUTE;
jump:
    if (!lanes_.is_alone && target <= HUGRUN_HERE) {
        side_.next = HUGRUN_HERE;
        if (repeat_loop(*at, target)) goto resume;
    }
    at = code + target;
poll:
    if (pace_.count_jump()) {
        side_.next = HUGRUN_HERE;
        goto resume;
    }
    if (interrupt.load(std::memory_order_relaxed)) goto interrupted;
    HUGRUN_DISPATCH;

interrupted:
    return false;
}

template bool Group::interpret<false>();
template bool Group::interpret<true>();

}  // namespace hugrun::vm
