#include "runtime/bytecode/opcode.hpp"

namespace hugrun::bytecode {
namespace {

// clang-format off
#define HUGRUN_SCALAR(name, result, commutes, exchanged, negated)                              \
    {#name, Format::Direct, Effect::None, 1, 2, [](Word a, Word b) -> Word { return result; }, \
     commutes, exchanged, negated, [](const Word* as, const Word* bs, Word* __restrict out) {  \
         for (int i = 0; i < 64; ++i) {                                                        \
             const Word a = as[i], b = bs[i];                                                  \
             out[i] = (result);                                                                \
         }                                                                                     \
     }},                                                                                       \
    {#name, Format::Immediate, Effect::None, 1, 1},
#define HUGRUN_ARITHMETIC_ROW(name, commutes, result) HUGRUN_SCALAR(name, result, commutes, Opcode::name, {})
#define HUGRUN_COMPARISON_ROW(name, negated, exchanged, result)           \
    HUGRUN_SCALAR(name, result, true, Opcode::exchanged, Opcode::negated) \
    {"Jump" #name, Format::Jump, Effect::None, 0, 2},                     \
    {"Jump" #name, Format::JumpImmediate, Effect::None, 0, 1},
// clang-format on
#define HUGRUN_OTHER_ROW(name, format, effect, results, operands) \
    {#name, Format::format, Effect::effect, results, operands},

constexpr OpcodeInfo kOpcodes[] = {HUGRUN_ARITHMETIC(HUGRUN_ARITHMETIC_ROW) HUGRUN_COMPARISONS(
    HUGRUN_COMPARISON_ROW) HUGRUN_OPCODES(HUGRUN_OTHER_ROW)};

}  // namespace

const OpcodeInfo& info(Opcode opcode) { return kOpcodes[static_cast<std::size_t>(opcode)]; }

}  // namespace hugrun::bytecode
