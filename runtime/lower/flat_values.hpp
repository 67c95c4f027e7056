#pragma once

#include "runtime/lower/lowering.hpp"

// Values pass to and from modules and plugins in *flat* form: as a run of words, depth first, with the
// elements of each array in its place.
namespace hugrun::lower {

/// Returns the slots of a row's flat form. Throws `Error` for a row of more than 65,536 words.
Slots flat_slots(Emitter& emit, std::span<const Type> row);
/// Returns what turns the flat form of a row into a list of its values.
bytecode::DatumDecoder flat_decoder(Emitter& emit, std::span<const Type> row);
/// Consumes the row's arrays unless it `keeps` them, and panics if an element of one is borrowed.
Values flatten(Emitter& emit, std::span<const Type> row, std::span<const Value> slots, bool keeps = false);
Values unflatten(Emitter& emit, std::span<const Type> row, std::span<const Value> words);

}  // namespace hugrun::lower
