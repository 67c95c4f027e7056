#pragma once

#include "hugrun/graph/hierarchy.hpp"
#include "runtime/lower/lowering.hpp"

namespace hugrun::lower {

/// Turns `entry`, and each function that it may reach with each of its type arguments, into SSA form in
/// `lowering.module`. What cannot run goes to `lowering.diagnostics`. The graph is valid.
void translate(Lowering& lowering, const Hierarchy& hierarchy, Node entry);

}  // namespace hugrun::lower
