// runtime/ops: says what the ops, types and constants of the built-in extensions mean when they run.
//
// Each file handles one extension, or a few that belong together. Start with logic.cpp, which is short, and
// then quantum.cpp. To add an op, register a handler in its file's `add_` function. A handler emits opcodes,
// or a `Native` whose row declares its effect and its role. A new file's `add_` function is declared below
// and listed in built_in.cpp.

#pragma once

#include "extension/json.hpp"
#include "runtime/gates/gates.hpp"
#include "runtime/lower/array.hpp"
#include "runtime/lower/library.hpp"
#include "runtime/quantum/readout.hpp"

namespace hugrun::ops {

using bytecode::Native;

using lower::Array;
using lower::Emitter;
using lower::Layout;
using lower::Library;
using lower::Lowering;
using lower::OpUse;
using lower::pass_through;

using ir::copied;
using ir::Effect;
using ir::joined;
using ir::Opcode;
using ir::Slot;
using ir::Slots;
using ir::Value;
using ir::Values;

const Library& built_in_library();

void add_prelude(Library& library);
void add_logic(Library& library);
void add_integers(Library& library);
void add_floats(Library& library);
void add_math(Library& library);
void add_arrays(Library& library);
void add_static_arrays(Library& library);
void add_quantum(Library& library);
void add_noise(Library& library);
void add_results(Library& library);
void add_random(Library& library);
void add_gpu(Library& library);
void add_lists(Library& library);
void add_cells(Library& library);
void add_closures(Library& library);
void add_modifiers(Library& library);
void add_arguments(Library& library);
void add_pytket(Library& library);

/// The signal of the errors that ops raise for operands that they forbid.
inline constexpr Word kMisuse = 2;

/// Returns the width of an integer type, in bits.
inline unsigned width_of(const Type& type) { return 1U << type[0].number(); }
constexpr Word low_bits(unsigned width) { return ~Word{0} >> (64 - width); }

/// Emits the conversion of a zero-extended integer to a signed one of 64 bits.
Value sign_extended(Emitter& emit, Value value, unsigned width);

/// Emits a gate, on qubits and then angles in half-turns.
void apply_gate(Emitter& emit, quantum::GateId id, Values operands);
/// Emits a measurement, a reset or the freeing of a qubit, and returns the outcome.
Value measure(Emitter& emit, Value qubit, quantum::Readout readout);

/// Returns the payload of a custom constant, which must have the type of this name.
JsonDocument checked_payload(const Constant& constant, std::string_view type_name);

/// Returns the layout of a type that is one word, which the user sees as `convert` gives it.
template <class Convert>
Layout scalar_layout(Slot slot, Convert convert) {
    return {{slot}, [convert](vm::NativeContext&, const Word* word) { return Datum{convert(*word)}; }};
}

inline lower::OpHandler binary_op(Opcode opcode) {
    return [opcode](const OpUse& use) { return Values{use.emit.scalar(opcode, use[0], use[1])}; };
}

}  // namespace hugrun::ops
