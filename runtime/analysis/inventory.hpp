#pragma once

#include "runtime/bytecode/executable.hpp"
#include "runtime/modules/linker.hpp"

namespace hugrun::analysis {

/// The modules that a program names, whether or not they are loaded. Null if it has no op of theirs.
std::shared_ptr<const modules::Linked> modules_of(const vm::Executable& executable, modules::Dialect dialect);

}  // namespace hugrun::analysis
