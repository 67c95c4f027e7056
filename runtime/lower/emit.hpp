#pragma once

#include "runtime/bytecode/executable.hpp"
#include "runtime/lower/passes.hpp"

namespace hugrun::ir {

/// Empties the functions that a shot can no longer reach, and sorts the blocks of the others.
void remove_unused_functions(Module& module);

/// Fills in the executable's code, functions, merge points and origins.
void emit(Module& module, bytecode::Executable& executable);

}  // namespace hugrun::ir
