#pragma once

#include "hugrun/runtime/program.hpp"
#include "runtime/bytecode/executable.hpp"

namespace hugrun::lower {

class Library;
class Lowering;

/// The first half of `compile`: validates the graph, finds its entry point and translates what that reaches.
/// Services have then gathered what they need, and loaded nothing. Throws as `compile` does.
void check_and_translate(Lowering& lowering);

/// Validates a graph and turns it into bytecode. Throws as `Program`'s constructor does.
vm::Executable compile(const Graph& graph, const CompileOptions& options, const Library& library);

}  // namespace hugrun::lower
