#pragma once

#include "runtime/base/word.hpp"

namespace hugrun::bytecode {

/// HUGR's signed division has an unsigned divisor and rounds down.
constexpr Word floor_quotient(Word a, Word b) { return as_signed(a) >= 0 ? a / b : ~(~a / b); }

/// An operation too rare for an opcode of its own. Like those below, it is defined for all operands.
using ScalarFunction = Word (*)(Word a, Word b);

}  // namespace hugrun::bytecode

// The meaning of each scalar opcode, written once for the interpreter and the constant folder. None of
// them traps: lowering puts a branch before any operands that HUGR forbids.

// A row has the name, whether the operands commute, and the result. It sets r[a] to `r[b] op r[c]`.
#define HUGRUN_ARITHMETIC(ROW)                                  \
    ROW(Add, true, a + b)                                       \
    ROW(Sub, false, a - b)                                      \
    ROW(Mul, true, (a * b))                                     \
    ROW(And, true, (a & b))                                     \
    ROW(Or, true, a | b)                                        \
    ROW(Xor, true, a ^ b)                                       \
    ROW(Shl, false, b < 64 ? a << b : 0)                        \
    ROW(ShrU, false, b < 64 ? a >> b : 0)                       \
    ROW(ShrS, false, as_signed(a) >> (b < 64 ? b : 63))         \
    ROW(DivU, false, b != 0 ? a / b : 0)                        \
    ROW(ModU, false, b != 0 ? a % b : 0)                        \
    ROW(DivS, false, b != 0 ? floor_quotient(a, b) : 0)         \
    ROW(ModS, false, b != 0 ? a - floor_quotient(a, b) * b : 0) \
    ROW(Mix, false, mix(a, b))                                  \
    ROW(FAdd, false, from_real(as_real(a) + as_real(b)))        \
    ROW(FSub, false, from_real(as_real(a) - as_real(b)))        \
    ROW(FMul, false, from_real(as_real(a) * as_real(b)))        \
    ROW(FDiv, false, from_real(as_real(a) / as_real(b)))

// A row has the name, the opposite comparison, the same one with its operands exchanged, and the result.
#define HUGRUN_COMPARISONS(ROW)                           \
    ROW(Eq, Ne, Eq, a == b)                               \
    ROW(Ne, Eq, Ne, a != b)                               \
    ROW(LtU, GeU, GtU, a < b)                             \
    ROW(LeU, GtU, GeU, a <= b)                            \
    ROW(GtU, LeU, LtU, a > b)                             \
    ROW(GeU, LtU, LeU, a >= b)                            \
    ROW(LtS, GeS, GtS, as_signed(a) < as_signed(b))       \
    ROW(LeS, GtS, GeS, as_signed(a) <= as_signed(b))      \
    ROW(GtS, LeS, LtS, as_signed(a) > as_signed(b))       \
    ROW(GeS, LtS, LeS, as_signed(a) >= as_signed(b))      \
    ROW(FEq, FNe, FEq, as_real(a) == as_real(b))          \
    ROW(FNe, FEq, FNe, as_real(a) != as_real(b))          \
    ROW(FLt, FNotLt, FGt, as_real(a) < as_real(b))        \
    ROW(FLe, FNotLe, FGe, as_real(a) <= as_real(b))       \
    ROW(FGt, FNotGt, FLt, as_real(a) > as_real(b))        \
    ROW(FGe, FNotGe, FLe, as_real(a) >= as_real(b))       \
    ROW(FNotLt, FLt, FNotGt, !(as_real(a) < as_real(b)))  \
    ROW(FNotLe, FLe, FNotGe, !(as_real(a) <= as_real(b))) \
    ROW(FNotGt, FGt, FNotLt, !(as_real(a) > as_real(b)))  \
    ROW(FNotGe, FGe, FNotLe, !(as_real(a) >= as_real(b)))
