#pragma once

#include "runtime/bytecode/executable.hpp"
#include "runtime/modules/linker.hpp"

namespace hugrun::analysis {

/// Returns the modules that a program names, whether or not they are loaded, or null if it calls none.
std::shared_ptr<const modules::Linked> modules_of(const bytecode::Executable& executable,
                                                  modules::Dialect dialect);

}  // namespace hugrun::analysis
