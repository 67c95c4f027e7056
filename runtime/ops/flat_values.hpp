#pragma once

#include "runtime/ops/built_in.hpp"

/// Plain data as a run of scalars, depth first: how it passes to and from a module. Every row must be one
/// that `gpu::count_words` accepts.
namespace hugrun::ops {

Slots flat_slots(Emitter& emit, std::span<const Type> row);
/// Consumes the row's arrays, and panics if an element of one is borrowed.
Values flatten(Emitter& emit, std::span<const Type> row, std::span<const Value> slots);
Values unflatten(Emitter& emit, std::span<const Type> row, std::span<const Value> words);

}  // namespace hugrun::ops
