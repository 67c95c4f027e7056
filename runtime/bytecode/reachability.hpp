#pragma once

#include "runtime/bytecode/executable.hpp"

namespace hugrun::bytecode {

/// Returns whether the next instruction in the code can run after one with this opcode.
constexpr bool falls_through(Opcode opcode) {
    return opcode != Opcode::Return && opcode != Opcode::Exit && opcode != Opcode::Panic &&
           opcode != Opcode::Jump && opcode != Opcode::Switch;
}

/// Returns, for each address, whether the code from there to its function's return may run an instruction
/// that is wanted. It follows direct calls, and takes every indirect call as wanted.
std::vector<bool> find_code_leading_to(const Executable& executable,
                                       bool (*is_wanted)(const Executable&, const Instruction&));

}  // namespace hugrun::bytecode
