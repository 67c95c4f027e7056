#pragma once

#include <string_view>

#include "runtime/bytecode/scalar.hpp"

namespace hugrun::bytecode {

/// The most that an instruction may do, from least to most. It decides what the optimiser may delete or move.
enum class Effect : std::uint8_t {
    /// Its results depend on its operands alone.
    None,
    /// It reads an array, so it stays in order. It may be deleted if its result is unused.
    Reads,
    /// It writes arrays, outputs, draws from a program's own generator or panics.
    Classical,
    /// It acts on qubits, or on something outside the group.
    External,
    /// It may also draw random numbers, and so takes its position as a last operand.
    Random,
};

/// Says where an `Instruction` keeps its operands. Here and below, `r[x]` is register x of the current call.
enum class Format : std::uint8_t {
    /// The fields from `a` on are the result's register, if there is one, and then those of the operands.
    /// Unless `d` is one of these, it is an immediate.
    Direct,
    /// `Executable::operands` lists registers from index `b` on: first the `a` operands, then any results.
    Listed,
    /// Sets `r[a]` to `r[b] op c`, with `c` sign-extended.
    Immediate,
    /// Goes to the address `d` if `r[a] op r[b]`. If that is backwards, `c` indexes `Executable::loops`.
    Jump,
    /// Is like `Jump`, but tests `r[a] op b`, with `b` sign-extended.
    JumpImmediate,
};

}  // namespace hugrun::bytecode

// The opcodes other than the scalar ones of scalar.hpp. A row has the name, the format, the effect, and how
// many results and operands it has in the fields of the instruction itself. Lower-case names in the comments
// are tables of `Executable`, and "the list" is that of the format `Listed`.
//
// An array of n elements is a handle to planes of n words each: first the borrow flags, and then a plane for
// each slot of its elements.
// clang-format off
#define HUGRUN_OPCODES(ROW)                                                                                  \
    /* Sets r[a] to the word whose low half is b and whose high half is c. */                                \
    ROW(Const, Direct, None, 1, 0)                                                                           \
    /* Sets r[a] to r[b]. */                                                                                 \
    ROW(Move, Direct, None, 1, 1)                                                                            \
    /* Sets r[a] to r[d] if the condition r[b] is zero, and otherwise to r[c]. */                            \
    ROW(Select, Direct, None, 1, 3)                                                                          \
    /* Sets r[a] to scalar_functions[d](r[b], r[c]). */                                                      \
    ROW(Apply, Direct, None, 1, 2)                                                                           \
    /* Sets r[a] to static_data[d + r[b]]: d is where a table starts, and r[b] is an index of it. */         \
    ROW(LoadStatic, Direct, Reads, 1, 1)                                                                     \
    /* Sets r[a] to a new array of array_sizes[d] words, which are all zero. */                              \
    ROW(Alloc, Direct, Classical, 1, 0)                                                                      \
    /* Frees the array r[a], which has array_sizes[d] words. */                                              \
    ROW(Free, Direct, Classical, 0, 1)                                                                       \
    /* Sets r[a] to the word at the index r[c] of the array r[b], in the plane that starts at word d. */     \
    ROW(Load, Direct, Reads, 1, 2)                                                                           \
    /* Sets the word at the index r[b] of the array r[a], in the plane that starts at word d, to r[c]. */    \
    ROW(Store, Direct, Classical, 0, 3)                                                                      \
    /* Sets r[a] to the first slot of the element r[c] of the array r[b], whose length is d. */              \
    /* It panics if that element is borrowed. */                                                             \
    ROW(Get, Direct, Classical, 1, 2)                                                                        \
    /* Sets the first slot of the element r[b] of the array r[a], whose length is d, to r[c]. */             \
    /* It panics if that element is borrowed. */                                                             \
    ROW(Set, Direct, Classical, 0, 3)                                                                        \
    /* Sets r[a] to the first slot of the element r[c] of the array r[b], whose length is d, and marks */    \
    /* the element as borrowed. It panics if the index is out of bounds or the element is borrowed. */       \
    ROW(Take, Direct, Classical, 1, 2)                                                                       \
    /* Returns r[c] to the first slot of the element r[b] of the array r[a], whose length is d. It panics */ \
    /* if the index is out of bounds or the element is not borrowed. */                                      \
    ROW(Put, Direct, Classical, 0, 3)                                                                        \
    /* Outputs the list's one operand, a value or an array, as outputs[d] describes it. */                   \
    ROW(Output, Listed, Classical, 0, 0)                                                                     \
    /* Sets r[a] to a new qubit in |0>, or to kNoQubit if none is left. r[b] is the position. */             \
    ROW(Qubit, Direct, Random, 1, 1)                                                                         \
    /* Applies gate number d. The list has its qubits, its angles in half-turns, and the position. */        \
    ROW(Gate, Listed, Random, 0, 0)                                                                          \
    /* Measures, resets or frees the qubit r[b], as the quantum::Readout d says, and sets r[a] to the */     \
    /* outcome. r[c] is the position. */                                                                     \
    ROW(Measure, Direct, Random, 1, 2)                                                                       \
    /* Marks where the program reads a measurement's result, which takes time under a noise model. */        \
    ROW(Await, Direct, Classical, 0, 0)                                                                      \
    /* Runs natives[d], whose row has its effect. The list has its operands and then its c results. */       \
    ROW(Native, Listed, External, 0, 0)                                                                      \
    /* Calls functions[d]. The list has its arguments and then its results. The caller has c registers, */   \
    /* and the callee's come after them. */                                                                  \
    ROW(Call, Listed, External, 0, 0)                                                                        \
    /* Is like Call, but the list starts with a register that holds the function's index. */                 \
    ROW(CallIndirect, Listed, External, 0, 0)                                                                \
    /* Returns the list's operands to the caller. In the outermost call, it ends the shot with them. */      \
    ROW(Return, Listed, External, 0, 0)                                                                      \
    /* Ends the run. The list has the signal and the number of the message's string. */                      \
    ROW(Panic, Listed, Classical, 0, 0)                                                                      \
    /* Ends the shot. The list has the signal and the number of the message's string. */                     \
    ROW(Exit, Listed, Classical, 0, 0)                                                                       \
    /* Goes to the address d. If that is backwards, c indexes loops. */                                      \
    ROW(Jump, Direct, None, 0, 0)                                                                            \
    /* Goes to the address operands[b + r[a]]. There are c targets, and the last takes any larger r[a]. */   \
    ROW(Switch, Direct, None, 0, 1)                                                                          \
    /* Goes to the address d if the index r[a] is not below the length b. Otherwise it runs the Get that */  \
    /* follows it, without a dispatch of its own. */                                                         \
    ROW(GuardedGet, JumpImmediate, None, 0, 0)                                                               \
    /* Goes to the address d if the index r[a] is not below the length b. Otherwise it runs the Set that */  \
    /* follows it, without a dispatch of its own. */                                                         \
    ROW(GuardedSet, JumpImmediate, None, 0, 0)
// clang-format on

namespace hugrun::bytecode {

/// Each scalar opcode is followed by its variants: one with an immediate and, for a comparison, two
/// conditional jumps. The SSA form uses the same opcodes, apart from those variants and the opcodes of
/// control flow.
enum class Opcode : std::uint16_t {
#define HUGRUN_ROW(name, ...) name, name##Imm,
    HUGRUN_ARITHMETIC(HUGRUN_ROW)
#undef HUGRUN_ROW
#define HUGRUN_ROW(name, ...) name, name##Imm, Jump##name, Jump##name##Imm,
        HUGRUN_COMPARISONS(HUGRUN_ROW)
#undef HUGRUN_ROW
#define HUGRUN_ROW(name, ...) name,
            HUGRUN_OPCODES(HUGRUN_ROW)
#undef HUGRUN_ROW
};

struct OpcodeInfo {
    std::string_view name;
    Format format;
    Effect effect;
    std::uint8_t results;
    std::uint8_t operands;
    /// The rest is set only for scalar opcodes, and `negated` only for comparisons.
    ScalarFunction evaluate = nullptr;
    bool can_exchange = false;
    Opcode exchanged = {};
    Opcode negated = {};
    /// Does what `evaluate` does, for 64 pairs of operands.
    void (*evaluate_wide)(const Word* a, const Word* b, Word* out) = nullptr;
};

const OpcodeInfo& info(Opcode opcode);

inline bool is_conditional_jump(Opcode opcode) {
    return info(opcode).format == Format::Jump || info(opcode).format == Format::JumpImmediate;
}
constexpr bool is_scalar(Opcode opcode) { return opcode < Opcode::Const; }
constexpr bool is_comparison(Opcode opcode) { return opcode >= Opcode::Eq && is_scalar(opcode); }
/// Returns the scalar opcode that a variant with an immediate, or a conditional jump, computes.
constexpr Opcode plain(Opcode variant) {
    const auto number = static_cast<std::uint16_t>(variant);
    constexpr auto kFirst = static_cast<std::uint16_t>(Opcode::Eq);
    return Opcode(number < kFirst ? number - number % 2 : number - (number - kFirst) % 4);
}
/// Returns the variant of a scalar opcode, or of a conditional jump, whose second operand is an immediate.
constexpr Opcode with_immediate(Opcode opcode) { return Opcode(static_cast<std::uint16_t>(opcode) + 1); }
/// Returns the comparison that a conditional jump makes.
constexpr Opcode comparison_of(Opcode jump) { return is_scalar(jump) ? plain(jump) : Opcode::GeU; }
constexpr Opcode as_jump(Opcode comparison) { return Opcode(static_cast<std::uint16_t>(comparison) + 2); }

}  // namespace hugrun::bytecode
