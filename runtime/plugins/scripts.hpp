#pragma once

#include "hugrun/extension/plugin_boundary.h"
#include "runtime/quantum/processor.hpp"
#include "runtime/vm/native_context.hpp"

// A *script* is what one call of a plugin does to one shot's qubits, written down as words to be done later.
namespace hugrun::plugins {

/// `step` counts the call's draws before this one, and gives the entry a position of its own.
void note_gate(std::vector<Word>& script, const quantum::Operation& gate, Word step);
void note_action(std::vector<Word>& script, HugrunQubitAction action, Word qubit, Word step);

/// Throws `Error` unless there is such a gate, and these are operands for it.
quantum::Operation operation_of(std::string_view name, std::span<const Word> qubits,
                                std::span<const double> angles);
/// Acts on a qubit of the one active lane. Returns the new qubit or the outcome.
Word perform(vm::NativeContext& group, HugrunQubitAction action, Word qubit, Word position);
/// Does all that a script says, for the one active lane.
void perform(vm::NativeContext& group, std::span<const Word> script, Word position);

/// Returns the group's number for a script of gates, which it takes. Equal scripts have the same, so that
/// shots which do the same stay together.
Word number_of(vm::NativeContext& group, std::vector<Word>& script);
/// This native applies the script of this number to the active lanes.
void apply_gates(vm::NativeContext& group, const Word* number_and_position, Word* /*none*/);

}  // namespace hugrun::plugins
