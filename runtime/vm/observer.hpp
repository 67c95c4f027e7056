#pragma once

#include "runtime/bytecode/executable.hpp"

namespace hugrun::vm {

/// Follows a group's instructions as they run, and may take some of them over. An interpreter that has an
/// observer runs another instantiation of its loop, so an ordinary run pays nothing for this.
class Observer {
  public:
    virtual ~Observer() = default;

    /// Returns whether `before_instruction` is wanted for this opcode. Each is asked about once.
    virtual bool watches(bytecode::Opcode /*opcode*/) const { return false; }
    /// Is called when the running side's `next` is an instruction that is watched. It may change that side in
    /// any way, and the interpreter then runs whichever instruction is next. Returning false ends the group.
    virtual bool before_instruction() { return true; }
    /// Is called once a native has written its results. Each lane is active in one such call, even if it had
    /// to start the instruction twice.
    virtual void after_native(const bytecode::Instruction& /*instruction*/) {}

    /// Is called when a group starts. Its shots may have run before, in a wider group that was given up.
    virtual void start_group() {}
    /// Is called if all the shots of the group have ended without a panic.
    virtual void finish_group() {}
    /// Is called if an instruction has thrown an `Error` with this code, or has run out of memory.
    virtual void fail_group(Code /*code*/) {}

    /// Returns whether it holds values where the garbage collector cannot see them, so that none may run.
    virtual bool hides_values() const { return false; }
};

}  // namespace hugrun::vm
