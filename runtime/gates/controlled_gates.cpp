// The constructions are the textbook ones, of Barenco and others (Phys. Rev. A 52, 3457). They need no clean
// ancilla, but borrow qubits of the same gate that a part of it leaves alone.

#include "runtime/gates/controlled_gates.hpp"

#include "extension/fail.hpp"

namespace hugrun::quantum {
namespace {

using Qubits = std::vector<Qubit>;

Qubits plus(Qubits qubits, std::span<const Qubit> more) {
    qubits.insert(qubits.end(), more.begin(), more.end());
    return qubits;
}

Qubits plus(Qubits qubits, Qubit one) { return plus(std::move(qubits), {&one, 1}); }

Qubit pop(Qubits& qubits) {
    const Qubit last = qubits.back();
    qubits.pop_back();
    return last;
}

}  // namespace

Qubits ControlledCircuit::added_and(Qubit control) const { return plus(added, control); }

void ControlledCircuit::add(GateId id, std::array<Qubit, 3> qubits, double angle, double axis) {
    constexpr std::size_t kMostGates = 2'000'000;
    if (gates.size() == kMostGates)
        fail(Code::LimitExceeded, "a gate has so many controls that it stands for over {} gates", kMostGates);
    gates.push_back({&gate_of(id), qubits, {angle, axis}});
}

void ControlledCircuit::flip(Qubits controls, Qubits own, Qubit target, Qubits spare) {
    if (controls.size() + own.size() <= 2) {
        constexpr GateId kByControls[] = {GateId::X, GateId::CX, GateId::Toffoli};
        Qubits all = plus(plus(controls, own), target);
        const GateId id = kByControls[all.size() - 1];
        all.resize(3);
        return add(id, {all[0], all[1], all[2]});
    }
    if (spare.empty()) {
        // X is the square of V. The last control does one V, and the others the other.
        const Qubit last = pop(controls);
        for (const double angle : {0.5, -0.5}) {
            rotate_with_phase(&ControlledCircuit::rotate_x, {last}, target, angle, {});
            flip(controls, own, last, {target});
        }
        return rotate_with_phase(&ControlledCircuit::rotate_x, plus(controls, own), target, 0.5, {last});
    }
    // Half of the controls flip a borrowed qubit, which flips the target with the other half. Doing that
    // twice cancels what the borrowed qubit held.
    while (own.size() < 2) own.insert(own.begin(), pop(controls));
    const Qubit borrowed = pop(spare);
    const auto middle = controls.begin() + std::ssize(controls) / 2;
    for (int round = 0; round < 2; ++round) {
        flip({controls.begin(), middle}, own, borrowed, plus(spare, controls.back()));
        flip({middle, controls.end()}, {borrowed}, target, plus(spare, own[0]));
    }
}

void ControlledCircuit::pauli(Pauli which, Qubits controls, Qubit target) {
    const bool is_y = which == Pauli::Y;
    const Qubit last = pop(controls);
    if (controls.empty()) return add(is_y ? GateId::CY : GateId::CZ, {last, target});
    add(is_y ? GateId::Sdg : GateId::H, {target});
    flip(controls, {last}, target, {});
    add(is_y ? GateId::S : GateId::H, {target});
}

void ControlledCircuit::rotate_z(Qubits controls, Qubit target, double angle, const Qubits& spare) {
    if (controls.empty()) return add(GateId::Rz, {target}, angle);
    const Qubit last = pop(controls);
    if (controls.empty()) return add(GateId::CRz, {last, target}, angle);
    for (const double half : {angle / 2, -angle / 2}) {
        add(GateId::Rz, {target}, half);
        flip(controls, {last}, target, spare);
    }
}

void ControlledCircuit::rotate_x(Qubits controls, Qubit target, double angle, const Qubits& spare) {
    add(GateId::H, {target});
    rotate_z(std::move(controls), target, angle, spare);
    add(GateId::H, {target});
}

void ControlledCircuit::rotate_y(Qubits controls, Qubit target, double angle) {
    add(GateId::Sdg, {target});
    rotate_x(std::move(controls), target, angle, {});
    add(GateId::S, {target});
}

/// A phase under a control is a Z rotation of that control, and half the phase under the others.
void ControlledCircuit::phase(Qubits controls, double angle, const Qubits& spare) {
    if (controls.empty()) return;
    const Qubit last = pop(controls);
    phase(controls, angle / 2, plus(spare, last));
    rotate_z(controls, last, angle, spare);
}

void ControlledCircuit::rotate_with_phase(Rotate rotate, const Qubits& controls, Qubit target, double angle,
                                          const Qubits& spare) {
    (this->*rotate)(controls, target, angle, spare);
    phase(controls, angle / 2, plus(spare, target));
}

void ControlledCircuit::rotate_zz(const Qubits& controls, Qubit first, Qubit second, double angle) {
    add(GateId::CX, {first, second});
    rotate_z(controls, second, angle, {first});
    add(GateId::CX, {first, second});
}

std::vector<Operation> without_controls(const Operation& operation, std::span<const Qubit> controls,
                                        bool is_inverted) {
    const auto& [gate, qubits, angles] = operation;
    ControlledCircuit circuit{{controls.begin(), controls.end()},
                              qubits[0],
                              qubits[1],
                              qubits[2],
                              angles[0],
                              angles[1],
                              is_inverted};
    if (gate == nullptr) {
        circuit.phase(circuit.added, circuit.t, {});
    } else {
        gate->under_controls(circuit);
    }
    return std::move(circuit.gates);
}

}  // namespace hugrun::quantum
