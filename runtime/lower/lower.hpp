#pragma once

#include "hugrun/runtime/program.hpp"
#include "runtime/vm/executable.hpp"

namespace hugrun::lower {

class Library;

/// Validates a graph and turns it into bytecode. Throws as `Program`'s constructor does.
vm::Executable compile(const Graph& graph, const CompileOptions& options, const Library& library);

}  // namespace hugrun::lower
