#pragma once

#include <string_view>

#include "runtime/bytecode/scalar.hpp"

namespace hugrun::vm {

/// The most that an instruction may do, from least to most. It decides what the optimiser may delete or move.
enum class Effect : std::uint8_t {
    /// Its results depend on its operands alone.
    None,
    /// Reads an array, so it stays in order; it may go if its result is unused.
    Reads,
    /// Writes arrays, outputs, draws from a program's own generator or panics.
    Classical,
    /// Acts on qubits, or on something outside the group.
    External,
    /// May also draw random numbers, and so takes its position as a last operand.
    Random,
};

/// Where an `Instruction` keeps its operands. `r[x]` is register x of the current frame.
enum class Format : std::uint8_t {
    /// The result, then the operands, from `a` on. `d` is the immediate, unless it is an operand.
    Direct,
    /// `a` operands and then the results are registers listed from `Executable::operands[b]` on.
    /// `c` counts the results, but in a call is the size of the caller's frame. `d` is the immediate.
    Listed,
    /// `r[a] = r[b] op c`, with `c` sign-extended.
    Immediate,
    /// Goes to `d` if `r[a] op r[b]`. If that is backwards, `c` is an index of `Executable::loops`.
    Jump,
    /// Goes to `d` if `r[a] op b`, with `b` sign-extended.
    JumpImmediate,
};

}  // namespace hugrun::vm

// Name, format, effect, results and operands in Direct form. An array is a handle to planes of n words each:
// first the borrow flags, then a plane per slot of its elements.
// clang-format off
#define HUGRUN_OPCODES(ROW)                                                                                  \
    ROW(Const, Direct, None, 1, 0)         /* r[a] = c << 32 | b */                                          \
    ROW(Move, Direct, None, 1, 1)                                                                            \
    ROW(Select, Direct, None, 1, 3)        /* r[a] = r[b] ? r[c] : r[d] */                                   \
    ROW(Apply, Direct, None, 1, 2)         /* r[a] = scalar_functions[d](r[b], r[c]) */                      \
    ROW(LoadStatic, Direct, Reads, 1, 1)   /* r[a] = static_data[r[b] + d] */                                \
    ROW(Alloc, Direct, Classical, 1, 0)    /* r[a] = array_sizes[d] words, all zero */                       \
    ROW(Free, Direct, Classical, 0, 1)     /* the array r[a], of array_sizes[d] words */                     \
    ROW(Load, Direct, Reads, 1, 2)         /* r[a] = word d + r[c] of the array r[b] */                      \
    ROW(Store, Direct, Classical, 0, 3)    /* word d + r[b] of the array r[a] = r[c] */                      \
    ROW(Get, Direct, Classical, 1, 2)      /* Load with d = n; panics if the element is borrowed */          \
    ROW(Set, Direct, Classical, 0, 3)      /* Store, likewise */                                             \
    ROW(Take, Direct, Classical, 1, 2)     /* Get that checks the index and marks the element borrowed */    \
    ROW(Put, Direct, Classical, 0, 3)      /* undoes Take */                                                 \
    ROW(Output, Listed, Classical, 0, 0)   /* outputs[d] of the operand: a value or an array */              \
    ROW(Qubit, Direct, Random, 1, 1)       /* r[a] = a qubit in |0>, or kNoQubit */                          \
    ROW(Gate, Listed, Random, 0, 0)        /* gates()[d] on qubits, then angles in half-turns */             \
    ROW(Measure, Direct, Random, 1, 2)     /* r[a] = the outcome of the qubit r[b]; d is a Readout */        \
    ROW(Native, Listed, External, 0, 0)    /* natives[d], whose effect is its own */                         \
    ROW(Call, Listed, External, 0, 0)      /* functions[d] */                                                \
    ROW(CallIndirect, Listed, External, 0, 0) /* the function that the first operand indexes */              \
    ROW(Return, Listed, External, 0, 0)                                                                      \
    ROW(Panic, Listed, Classical, 0, 0)    /* operands: the signal and the message */                        \
    ROW(Exit, Listed, Classical, 0, 0)                                                                       \
    ROW(Jump, Direct, None, 0, 0)          /* to d */                                                        \
    ROW(Switch, Direct, None, 0, 1)        /* to operands[b + r[a]], of c targets */                         \
    ROW(GuardedGet, JumpImmediate, None, 0, 0) /* JumpGeUImm and the Get after it, in one dispatch */        \
    ROW(GuardedSet, JumpImmediate, None, 0, 0) /* the same for Set */
// clang-format on

namespace hugrun::vm {

/// The SSA form uses the same opcodes, but for the variants and those of control flow.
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
    /// These are set for scalar opcodes; `negated` for comparisons.
    ScalarFunction evaluate = nullptr;
    bool can_exchange = false;
    Opcode exchanged = {};
    Opcode negated = {};
    /// `evaluate` on 64 pairs.
    void (*evaluate_wide)(const Word* a, const Word* b, Word* out) = nullptr;
};

const OpcodeInfo& info(Opcode opcode);

constexpr bool is_scalar(Opcode opcode) { return opcode < Opcode::Const; }
constexpr bool is_comparison(Opcode opcode) { return opcode >= Opcode::Eq && is_scalar(opcode); }
/// The scalar opcode that a variant with an immediate, or a conditional jump, computes.
constexpr Opcode plain(Opcode variant) {
    const auto number = static_cast<std::uint16_t>(variant);
    constexpr auto kFirst = static_cast<std::uint16_t>(Opcode::Eq);
    return Opcode(number < kFirst ? number - number % 2 : number - (number - kFirst) % 4);
}
/// Of a scalar opcode or a conditional jump.
constexpr Opcode with_immediate(Opcode opcode) { return Opcode(static_cast<std::uint16_t>(opcode) + 1); }
constexpr Opcode as_jump(Opcode comparison) { return Opcode(static_cast<std::uint16_t>(comparison) + 2); }

}  // namespace hugrun::vm
