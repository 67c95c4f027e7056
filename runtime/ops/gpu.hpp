#pragma once

#include "runtime/lower/lowering.hpp"
#include "runtime/modules/linker.hpp"

namespace hugrun::ops {

/// What the `tket.gpu` ops that have been lowered so far ask for.
const modules::Linker& gpu_linker(lower::Lowering& lowering);

/// For a graph that cannot be lowered, and may be invalid: adds every module and lookup that it mentions.
void scan_for_gpu_calls(const Graph& graph, modules::Linker& linker);

}  // namespace hugrun::ops
