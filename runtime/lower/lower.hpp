// runtime/lower: turns a graph into bytecode.
//
// Start with `compile` in lower.cpp, which lists the steps. translate.cpp makes SSA form (ir.hpp) from the
// graph, the passes of passes.hpp optimise it, and emit.cpp allocates registers and writes the code. This
// folder does not know what any extension means: it asks a `Library` of handlers (library.hpp), which ops/
// fills in, and the `PluginHooks` that plugins/ implements. To add a pass, declare it in passes.hpp and call
// it from optimise.cpp.

#pragma once

#include "hugrun/runtime/program.hpp"
#include "runtime/bytecode/executable.hpp"

namespace hugrun::lower {

class Library;
class Lowering;

/// Does the first half of `compile`: it validates the graph, finds its entry point and translates what that
/// reaches. Services have then gathered what they need, and loaded nothing. Throws as `compile` does.
void check_and_translate(Lowering& lowering);

/// Validates a graph and turns it into bytecode. Throws as `Program`'s constructor does.
bytecode::Executable compile(const Graph& graph, const CompileOptions& options, const Library& library);

}  // namespace hugrun::lower
