// The processor as the ideal simulator behind one of Selene's error-model plugins. Its group has one shot.

#include <numbers>

#include "runtime/noise/error_plugin.hpp"
#include "runtime/quantum/processor.hpp"

namespace hugrun::quantum {
namespace {

using Kind = NativeOp::Kind;

Operation as_operation(const NativeOp& gate) {
    const GateId id = gate.kind == Kind::Rxy   ? GateId::PhasedX
                      : gate.kind == Kind::Rz  ? GateId::Rz
                      : gate.kind == Kind::Rzz ? GateId::ZZPhase
                                               : GateId::PhasedXX;
    return {&gate_of(id),
            {gate.qubits[0], gate.qubits[1]},
            {gate.theta / std::numbers::pi, gate.phi / std::numbers::pi}};
}

}  // namespace

void Processor::add_qubits_for_plugin(Qubit highest) {
    while (context_.qubit_count <= highest) frames().clear(context_.qubit_count++);
}

Word Processor::hand_to_plugin(const NativeOp& op, Word position) {
    return plugin_->handle(op, [&](const NativeOp& asked, std::optional<bool> demanded) {
        // A plugin may act on any qubit of the register, allocated or not.
        const Qubit qubit = asked.qubits[0];
        add_qubits_for_plugin(std::max(qubit, asked.qubits[1]));
        if (asked.kind != Kind::Measure && asked.kind != Kind::Reset) {
            run_exactly(as_operation(asked));
            return false;
        }
        const Word own_position = std::exchange(position, mix(position, 0));
        if (asked.kind == Kind::Measure && !demanded && options_.replay) demanded = replayed_outcome();
        if (options_.simulator != Simulator::Coinflip) collapse(qubit, own_position, demanded);
        if (asked.kind == Kind::Measure) return (*outcomes_of(qubit, own_position, demanded).data() & 1) != 0;
        clear_qubit(qubit);
        return false;
    });
}

}  // namespace hugrun::quantum
