#pragma once

#include "runtime/ops/built_in.hpp"

namespace hugrun::ops {

/// Begins a scope, which is a dagger if `condition` is 1 and changes nothing otherwise.
void begin_dagger(Emitter& emit, Value condition);
void end_scope(Emitter& emit);

/// Emits `call`, whose first arguments and whose results are `row`. A function may give its qubits back in
/// another order, which is a permutation that modifiers must see. So it is undone, by swap gates.
Values keeping_order(Emitter& emit, std::span<const Type> row, const Values& arguments,
                     const std::function<Values()>& call);

/// In a program with modifiers, a function with no qubits in its signature runs unmodified, and one that
/// names its own controlled or daggered variants is replaced by the one that fits.
Values call_under_modifiers(Emitter& emit, const lower::Call& call);

}  // namespace hugrun::ops
