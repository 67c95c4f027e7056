#pragma once

#include "runtime/ops/built_in.hpp"

/// Values as a run of words, depth first, with the elements of each array in its place: how they pass to and
/// from modules and plugins.
namespace hugrun::ops {

/// Throws `Error` for a row of more than 65,536 words.
Slots flat_slots(Emitter& emit, std::span<const Type> row);
/// Consumes the row's arrays unless it `keeps` them, and panics if an element of one is borrowed.
Values flatten(Emitter& emit, std::span<const Type> row, std::span<const Value> slots, bool keeps = false);
Values unflatten(Emitter& emit, std::span<const Type> row, std::span<const Value> words);

}  // namespace hugrun::ops
