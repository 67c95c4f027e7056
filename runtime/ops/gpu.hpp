#pragma once

#include "runtime/lower/lowering.hpp"
#include "runtime/modules/linker.hpp"

namespace hugrun::ops {

/// Returns the linker, which knows what the `tket.gpu` ops that have been lowered so far ask for.
const modules::Linker& gpu_linker(lower::Lowering& lowering);

/// Adds every module and lookup that a graph mentions. The graph need not be valid.
void scan_for_gpu_calls(const Graph& graph, modules::Linker& linker);

}  // namespace hugrun::ops
