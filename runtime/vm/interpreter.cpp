// The loop that runs bytecode. Each handler ends by jumping straight to the next one, through a table that
// is made from the same rows as `Opcode`. Anything long is a method in group.cpp.

#include "runtime/quantum/gates.hpp"
#include "runtime/vm/group.hpp"
#include "runtime/vm/panic.hpp"

namespace hugrun::vm {
namespace {

[[noreturn]] void misuse(const char* message) { throw Panic{kMisusePanic, message}; }

Word extended(std::uint32_t immediate) { return static_cast<Word>(static_cast<std::int32_t>(immediate)); }

/// The element's borrow flag; its first slot is `length` words on.
Word* present(Word* heap, Word array, Word index) {
    Word* const flag = heap + array + index;
    if (*flag != 0) [[unlikely]]
        misuse("Array element is already borrowed");
    return flag;
}

struct Bookmark {
    Address& next;
    const Instruction* code;
    const Instruction*& at;

    [[gnu::always_inline]] ~Bookmark() { next = static_cast<Address>(at - code); }
};

void check_index(Word index, std::uint32_t length) {
    if (index >= length) [[unlikely]]
        misuse("Index out of bounds");
}

}  // namespace

std::optional<Shot> Group::interpret() {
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
    const std::atomic<bool>& interrupt = environment_->interrupt;
    const Instruction* at = code + next_;
    // However this function is left, the group knows where it was.
    const Bookmark bookmark{next_, code, at};
    Word* r = registers_.data() + base_;
    Word* heap = heap_.words();

#define HUGRUN_DISPATCH goto* kHandlers[static_cast<std::size_t>(at->opcode)]
#define HUGRUN_NEXT ++at; HUGRUN_DISPATCH
    // Every loop and every recursion passes through here.
#define HUGRUN_GO_TO(address)                                               \
    at = code + (address);                                                  \
    if (interrupt.load(std::memory_order_relaxed)) [[unlikely]] goto pause; \
    HUGRUN_DISPATCH

#define HUGRUN_COMPUTE(name, result)                                                              \
    name:      { const Word a = r[at->b], b = r[at->c];        r[at->a] = (result); } HUGRUN_NEXT; \
    name##Imm: { const Word a = r[at->b], b = extended(at->c); r[at->a] = (result); } HUGRUN_NEXT;
#define HUGRUN_ARITHMETIC_HANDLERS(name, commutes, result) HUGRUN_COMPUTE(name, result)
#define HUGRUN_COMPARISON_HANDLERS(name, negated, exchanged, result)                                        \
    HUGRUN_COMPUTE(name, result)                                                                            \
    Jump##name:      if (const Word a = r[at->a], b = r[at->b]; result) { HUGRUN_GO_TO(at->d); }            \
                     HUGRUN_NEXT;                                                                           \
    Jump##name##Imm: if (const Word a = r[at->a], b = extended(at->b); result) { HUGRUN_GO_TO(at->d); }     \
                     HUGRUN_NEXT;

    HUGRUN_DISPATCH;
    HUGRUN_ARITHMETIC(HUGRUN_ARITHMETIC_HANDLERS)
    HUGRUN_COMPARISONS(HUGRUN_COMPARISON_HANDLERS)
    // clang-format on

Const:
    r[at->a] = Word{at->c} << 32 | at->b;
    HUGRUN_NEXT;
Move:
    r[at->a] = r[at->b];
    HUGRUN_NEXT;
Select:
    // A mask, since the processor cannot predict a branch on data.
    r[at->a] = r[at->d] ^ ((r[at->c] ^ r[at->d]) & -static_cast<Word>(r[at->b] != 0));
    HUGRUN_NEXT;
Apply:
    r[at->a] = program.scalar_functions[at->d](r[at->b], r[at->c]);
    HUGRUN_NEXT;
Jump:
    HUGRUN_GO_TO(at->d);
Switch:
    HUGRUN_GO_TO(lists[at->b + std::min<Word>(r[at->a], at->c - 1)]);

LoadStatic:
    r[at->a] = program.static_data[r[at->b] + at->d];
    HUGRUN_NEXT;
Alloc:
    r[at->a] = heap_.allocate(at->d);
    heap = heap_.words();
    HUGRUN_NEXT;
Free:
    heap_.free(r[at->a], at->d);
    HUGRUN_NEXT;
Load:
    r[at->a] = heap[r[at->b] + r[at->c] + at->d];
    HUGRUN_NEXT;
Store:
    heap[r[at->a] + r[at->b] + at->d] = r[at->c];
    HUGRUN_NEXT;
GuardedGet:
    if (r[at->a] >= extended(at->b)) [[unlikely]]
        goto Jump;
    ++at;
Get:
    r[at->a] = present(heap, r[at->b], r[at->c])[at->d];
    HUGRUN_NEXT;
GuardedSet:
    if (r[at->a] >= extended(at->b)) [[unlikely]]
        goto Jump;
    ++at;
Set:
    present(heap, r[at->a], r[at->b])[at->d] = r[at->c];
    HUGRUN_NEXT;
Take : {
    check_index(r[at->c], at->d);
    Word* const flag = present(heap, r[at->b], r[at->c]);
    *flag = 1;
    r[at->a] = flag[at->d];
    HUGRUN_NEXT;
}
Put : {
    check_index(r[at->b], at->d);
    Word* const flag = heap + r[at->a] + r[at->b];
    if (*flag == 0) [[unlikely]]
        misuse("Array already contains an element at this index");
    *flag = 0;
    flag[at->d] = r[at->c];
    HUGRUN_NEXT;
}

Output:
    output(at->d, r[lists[at->b]]);
    HUGRUN_NEXT;
Qubit:
    r[at->a] = qubits().allocate();
    HUGRUN_NEXT;
Release:
    qubits().release(r[at->a]);
    HUGRUN_NEXT;
Gate:
    quantum::apply(quantum::gates()[at->d], circuit_, gather(*at, r));
    // A gate on a large state takes long enough to be worth a look at the flag.
    HUGRUN_GO_TO(at + 1 - code);
Measure:
    r[at->a] = measure(r[at->b], r[at->c], at->d != 0);
    HUGRUN_NEXT;
Native:
    call_native(*at, r);
    heap = heap_.words();
    HUGRUN_NEXT;

CallIndirect:
Call : {
    const bool indirect = at->opcode == Opcode::CallIndirect;
    const Register* const arguments = lists + at->b + (indirect ? 1 : 0);
    const std::uint32_t count = at->a - (indirect ? 1 : 0);
    const Function& callee = program.functions[indirect ? r[arguments[-1]] : at->d];
    const std::size_t top = std::size_t{base_} + at->c + callee.frame_size;
    if (top > registers_.size() || depth_ == frames_.size()) [[unlikely]] {
        grow_stack(top);
        r = registers_.data() + base_;
    }
    frames_[depth_++] = {static_cast<Address>(at - code), base_};
    Word* const frame = r + at->c;
    for (std::uint32_t i = 0; i < count; ++i) frame[i] = r[arguments[i]];
    base_ += at->c;
    r = frame;
    HUGRUN_GO_TO(callee.entry);
}
Return : {
    if (depth_ == 0) return finish(gather(*at, r));
    const Frame frame = frames_[--depth_];
    const Instruction* const call = code + frame.call;
    Word* const caller = r - call->c;
    const Register* const results = lists + call->b + call->a;
    for (std::uint32_t i = 0; i < at->a; ++i) caller[results[i]] = r[lists[at->b + i]];
    base_ = frame.base;
    r = caller;
    at = call;
    HUGRUN_NEXT;
}
Panic:
    return stop(Ending::Panicked, gather(*at, r));
Exit:
    return stop(Ending::Exited, gather(*at, r));

pause:
    return std::nullopt;
}

}  // namespace hugrun::vm
