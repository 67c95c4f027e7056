#pragma once

#include "runtime/gpu/linker.hpp"
#include "runtime/vm/executable.hpp"

namespace hugrun::analysis {

/// The modules that a program names, whether or not they are loaded. Null if it has no op of theirs.
std::shared_ptr<const gpu::Linked> modules_of(const vm::Executable& executable, gpu::Dialect dialect);

/// Bytes that are equal for programs that were lowered to the same code, whatever their functions are called
/// and wherever their source lies. What modules and natives do is not in them, only their names.
std::string identity_of(const vm::Executable& executable);

}  // namespace hugrun::analysis
