#include "runtime/gates/native_gates.hpp"

#include <numbers>

namespace hugrun::quantum {

NativeSequence& NativeSequence::add(GateId id, Qubit first, Qubit second, double angle, double axis) {
    gates.push_back({&gate_of(id), {first, second}, {angle, axis}});
    return *this;
}

NativeSequence& NativeSequence::rxy_on_both(double angle, double axis) {
    return rxy(a, angle, axis).rxy(b, angle, axis);
}

NativeSequence& NativeSequence::rzz_on_sol(double angle) {
    return rxy_on_both(0.5, -0.5).rpp(a, b, angle, -1).rxy_on_both(0.5, 0.5);
}

NativeSequence& NativeSequence::cx_on_sol() {
    return rxy(a, 0.5, 0.5).rpp(a, b, 0.5, 0).rxy(b, -0.5, 0).rxy(a, -0.5, 0.5).rz(a, -0.5);
}

std::vector<Operation> native_gates(const Operation& operation, Platform platform) {
    const auto& [gate, qubits, angles] = operation;
    NativeSequence sequence{qubits[0], qubits[1], qubits[2], angles[0], angles[1]};
    (platform == Platform::Sol && gate->on_sol != nullptr ? gate->on_sol : gate->on_helios)(sequence);
    return std::move(sequence.gates);
}

NativeOp as_native_op(const Operation& native) {
    using enum NativeOp::Kind;
    const bool has_axis = native.gate->angles == 2;
    return {.kind = native.gate->qubits == 1 ? (has_axis ? Rxy : Rz) : (has_axis ? Rpp : Rzz),
            .qubits = {native.qubits[0], native.qubits[1]},
            .theta = native.angles[0] * std::numbers::pi,
            .phi = native.angles[1] * std::numbers::pi};
}

}  // namespace hugrun::quantum
