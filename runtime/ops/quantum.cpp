// tket.quantum, and tket.qsystem with its Helios and Sol variants.

#include <numbers>

#include "runtime/gates/gates.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/quantum/readout.hpp"

namespace hugrun::ops {
namespace {

using quantum::Readout;

constexpr std::string_view kSystems[] = {"tket.qsystem", "tket.qsystem.helios", "tket.qsystem.sol"};

lower::OpHandler gate(std::uint32_t index, bool in_radians) {
    return [index, in_radians](const OpUse& use) {
        const std::size_t qubits = quantum::gates()[index].qubits;
        Values operands = use.slots;
        for (Value& angle : std::span(operands).subspan(qubits)) {
            if (in_radians) angle = use.emit.with_constant(Opcode::FDiv, angle, from_real(std::numbers::pi));
        }
        use.emit.emit(Opcode::Gate, std::move(operands), Slots(), index);
        return copied(std::span(use.slots).first(qubits));
    };
}

Values try_allocate(const OpUse& use) {
    const Value qubit = use.emit.emit(Opcode::Qubit, {}, Slot::Handle);
    return {use.emit.with_constant(Opcode::Ne, qubit, quantum::kNoQubit), qubit};
}

Values allocate(const OpUse& use) {
    const Value qubit = use.emit.emit(Opcode::Qubit, {}, Slot::Handle);
    use.emit.panic_if(use.emit.with_constant(Opcode::Eq, qubit, quantum::kNoQubit), 1,
                      "No more qubits available to allocate.");
    return {qubit};
}

Values free_qubit(const OpUse& use) {
    measure(use.emit, use[0], Readout::Free);
    return {};
}

Values reset(const OpUse& use) {
    measure(use.emit, use[0], Readout::Reset);
    return use.slots;
}

/// Measures the op's qubit. `output` is the index of the outcome among the op's outputs.
Value outcome_of(const OpUse& use, Readout readout, std::size_t output) {
    const Value outcome = measure(use.emit, use[0], readout);
    // Older ops give a bool, which the program has no need to read.
    const Type& type = use.output_type(output);
    if (type == types::boolean() || type.text() == "tket.bool.bool") use.emit.emit(Opcode::Await, {});
    return outcome;
}

Values measure_free(const OpUse& use) { return {outcome_of(use, Readout::MeasureFree, 0)}; }
Values measure_leaked(const OpUse& use) { return {outcome_of(use, Readout::MeasureLeaked, 0)}; }
Values measure_reset(const OpUse& use) { return {use[0], outcome_of(use, Readout::MeasureReset, 1)}; }

void add_lifetime_ops(Library& library, std::string_view extension) {
    library.add_op(extension, "TryQAlloc", try_allocate);
    library.add_op(extension, "QFree", free_qubit);
    library.add_op(extension, "Reset", reset);
}

}  // namespace

Value measure(Emitter& emit, Value qubit, Readout readout) {
    const Slot outcome = readout == Readout::MeasureLeaked ? Slot::Data : Slot::Bit;
    return emit.emit(Opcode::Measure, {qubit}, outcome, static_cast<std::uint32_t>(readout));
}

void apply_gate(Emitter& emit, quantum::GateId id, Values operands) {
    emit.emit(Opcode::Gate, std::move(operands), Slots(), static_cast<std::uint32_t>(id));
}

void add_quantum(Library& library) {
    library.add_type(
        "prelude.qubit",
        {.slots = {Slot::Handle},
         .drop = [](Emitter& emit, std::span<const Value> qubit) { measure(emit, qubit[0], Readout::Free); },
         .find_qubits = lower::shared_finder([](vm::NativeContext&, Word* qubit, std::size_t,
                                                std::vector<Word*>& found) { found.push_back(qubit); })});
    // Only the names that an extension defines can appear in a valid graph.
    for (std::uint32_t i = 0; i < quantum::gates().size(); ++i) {
        const quantum::Gate& row = quantum::gates()[i];
        library.add_op("tket.quantum", row.name, gate(i, false));
        if (row.angles == 0) continue;
        for (const std::string_view system : kSystems) library.add_op(system, row.name, gate(i, true));
    }

    add_lifetime_ops(library, "tket.quantum");
    library.add_op("tket.quantum", "QAlloc", allocate);
    library.add_op("tket.quantum", "MeasureFree", measure_free);
    library.add_op("tket.quantum", "Measure", [](const OpUse& use) {
        return Values{use[0], measure(use.emit, use[0], Readout::MeasureKeep)};
    });

    for (const std::string_view system : kSystems) {
        add_lifetime_ops(library, system);
        library.add_op(system, "LazyMeasure", measure_free);
        library.add_op(system, "LazyMeasureLeaked", measure_leaked);
        library.add_op(system, "LazyMeasureReset", measure_reset);
        library.add_op(system, "FutureToMeasurement", pass_through);
        library.add_op(system, "RuntimeBarrier", pass_through);
    }
    library.add_op("tket.qsystem", "Measure", measure_free);
    library.add_op("tket.qsystem", "MeasureReset", measure_reset);
}

}  // namespace hugrun::ops
