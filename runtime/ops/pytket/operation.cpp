// The ops `TKET1.tk1op` and `tket.quantum.symbolic_angle`, which Guppy makes of a pytket circuit.

#include "extension/fail.hpp"
#include "runtime/ops/pytket/circuit.hpp"

namespace hugrun::ops {
namespace pytket {
namespace {

/// The first bits are compared with a number, whose lowest bit is the first. The operation gets the others.
void emit_conditional(Circuit& circuit, const Use& use) {
    Emitter& emit = circuit.emit;
    const JsonView conditional = use.op["conditional"];
    const std::uint64_t width = conditional["width"].nat();
    if (width > use.bits.size()) conditional["width"].reject("the operation has fewer bits than this");
    Value matches = emit.constant(1);
    for (std::size_t i = 0; i < width; ++i) {
        const Word wanted = i < 64 ? conditional["value"].nat() >> i & 1 : 0;
        matches = emit.scalar(Opcode::And, matches, emit.with_constant(Opcode::Eq, use.bits[i], wanted));
    }
    const std::span others = use.bits.subspan(width);
    const Values written =
        emit.choose(matches, 2, Slots(others.size(), Slot::Bit), [&](std::size_t is_taken) {
            Values bits = copied(others);
            if (is_taken == 1) emit_operation(circuit, {conditional["op"], use.qubits, bits, use.symbols});
            return bits;
        });
    std::ranges::copy(written, others.begin());
}

/// Returns false if `type` is none of the operations that are not unitary.
bool emit_other(Circuit& circuit, std::string_view type, const Use& use) {
    if (type == "Conditional") {
        emit_conditional(circuit, use);
    } else if (type == "Reset") {
        use.require_qubits(1);
        circuit.reset(use.qubits[0]);
    } else if (type == "Measure" && use.bits.size() == 1) {
        use.require_qubits(1);
        use.bits[0] = measure(circuit.emit, use.qubits[0], quantum::Readout::MeasureKeep);
    } else {
        return type == "Barrier";
    }
    return true;
}

/// Returns the gate's angles. Each is an input of the op, or else is only written in its JSON.
std::vector<Angle> angles_of(const OpUse& use, JsonView gate, std::span<const Value> inputs) {
    const std::optional<JsonView> written = gate["op"].find("params");
    const std::vector<JsonView> ports = gate["param_inputs"].items();
    std::vector<Angle> angles;
    for (const JsonView text : written ? written->items() : std::vector<JsonView>()) {
        if (angles.size() >= ports.size() || ports[angles.size()].is_null()) {
            angles.emplace_back(evaluate(text.string()));
            continue;
        }
        if (inputs.empty()) gate["param_inputs"].reject("this lists more inputs than the op has");
        angles.emplace_back(use.emit, inputs.front());
        inputs = inputs.subspan(1);
    }
    return angles;
}

Values tk1op(const OpUse& use) {
    const JsonDocument document(use.argument(0).text(), Code::Unsupported, "its JSON");
    const JsonView gate = document.root();
    // The signature was computed from these numbers, and each input has one slot.
    const std::size_t qubits = gate["num_qubits"].nat();
    Values outputs = copied(std::span(use.slots).first(qubits + gate["num_bits"].nat()));
    std::string_view type = "operation";
    try {
        type = gate["op"]["type"].string();
        Circuit circuit(use.emit);
        emit_operation(circuit,
                       {gate["op"], std::span(outputs).first(qubits), std::span(outputs).subspan(qubits), {}},
                       angles_of(use, gate, std::span(use.slots).subspan(outputs.size())));
    } catch (const Error& error) {
        fail(error.code(), "hugrun cannot run the op TKET1.tk1op for pytket's {}: {}", printable(type),
             error.what());
    }
    return outputs;
}

/// Guppy writes as text whatever its own ops cannot compute, such as `sqrt(2)`.
Values symbolic_angle(const OpUse& use) {
    try {
        return {use.emit.constant(from_real(evaluate(use.argument(0).text())))};
    } catch (const Error& error) {
        fail(error.code(), "hugrun cannot run the op tket.quantum.symbolic_angle: {}", error.what());
    }
}

}  // namespace

void Use::require_qubits(std::size_t count) const {
    if (qubits.size() != count)
        op.reject(fmt::format("this acts on {}, not {}", counted(count, "qubit"), qubits.size()));
}

void emit_operation(Circuit& circuit, const Use& use, std::optional<std::vector<Angle>> angles) {
    constexpr unsigned kDeepest = 100;
    if (++circuit.depth > kDeepest)
        fail(Code::LimitExceeded, "its boxes are nested more than {} deep", kDeepest);
    // Nested conjugations double the work at each level, even if they hold no gate.
    circuit.emit.charge(16);
    if (const std::optional<JsonView> written = use.op.find("params"); !angles && written) {
        angles.emplace();
        for (const JsonView text : written->items()) angles->emplace_back(use.angle(text));
    }
    const std::string_view type = use.op["type"].string();
    if (!emit_gate(circuit, type, use, angles.value_or(std::vector<Angle>())) &&
        !emit_box(circuit, type, use) && !emit_other(circuit, type, use)) {
        fail(Code::Unsupported, "{} is {}", circuit.depth == 1 ? "it" : printable(type),
             type.ends_with("Box") ? "a box that pytket's DecomposeBoxes pass must turn into gates first"
                                   : "not a gate, a measurement or a reset");
    }
    --circuit.depth;
}

}  // namespace pytket

void add_pytket(Library& library) {
    library.add_op("TKET1", "tk1op", pytket::tk1op);
    library.add_op("tket.quantum", "symbolic_angle", pytket::symbolic_angle);
}

}  // namespace hugrun::ops
