#include "runtime/states/mps/gate_queue.hpp"

#include <utility>

namespace hugrun::quantum::mps {

void GateQueue::grow(std::size_t qubits) {
    while (wire_of_.size() < qubits) {
        wire_of_.push_back(wires_.size());
        wires_.emplace_back();
    }
}

Matrix GateQueue::take_held(Wire wire) { return std::exchange(wires_[wire].held, kIdentity); }

void GateQueue::push(WireGate gate) {
    previous_.push_back({wires_[gate.wires[0]].last_gate, wires_[gate.wires[1]].last_gate});
    for (const Wire wire : gate.wires) wires_[wire].last_gate = gates_.size();
    gates_.push_back(std::move(gate));
}

void GateQueue::add_pair(const Matrix& matrix, Qubit control, Qubit target) {
    const Wire first = wire_of_[control];
    const Wire second = wire_of_[target];
    const PairMatrix added =
        product(PairMatrix::controlled(matrix), PairMatrix::of(take_held(first), take_held(second)));
    const std::uint32_t last = wires_[first].last_gate;
    if (last == kNone || last != wires_[second].last_gate || gates_[last].wires.size() != 2) {
        push({{first, second}, added});
    } else {
        gates_[last].pair =
            product(gates_[last].wires[0] == first ? added : added.reversed(), gates_[last].pair);
    }

    const std::uint32_t index = wires_[first].last_gate;
    WireGate& gate = gates_[index];
    std::optional<std::array<Matrix, 2>> factors = gate.pair.factors();
    if (!factors && index == last) {
        factors = product(PairMatrix::swap(), gate.pair).factors();
        if (factors) std::swap(wire_of_[control], wire_of_[target]);
    }
    if (!factors) return;
    for (const unsigned i : {0, 1}) wires_[gate.wires[i]] = {(*factors)[i], previous_[index][i]};
    gate.wires.clear();
}

void GateQueue::add(const Matrix& matrix, Qubit target, std::span<const Qubit> controls) {
    if (controls.empty()) {
        Matrix& held = wires_[wire_of_[target]].held;
        held = product(matrix, held);
        return;
    }
    if (controls.size() == 1) return add_pair(matrix, controls[0], target);

    // The gate is the identity, plus its difference from that where every control is 1.
    WireGate gate{.terms = Terms(2)};
    const auto add_wire = [&](Qubit qubit, const Matrix& difference) {
        const Matrix held = take_held(gate.wires.emplace_back(wire_of_[qubit]));
        gate.terms[0].push_back(held);
        gate.terms[1].push_back(product(difference, held));
    };
    for (const Qubit control : controls) add_wire(control, {0, 0, 0, 1});
    add_wire(target, {matrix.m00 - 1.0, matrix.m01, matrix.m10, matrix.m11 - 1.0});
    push(std::move(gate));
}

std::vector<WireGate> GateQueue::take_gates() {
    std::erase_if(gates_, [](const WireGate& gate) { return gate.wires.empty(); });
    for (const WireGate& gate : gates_) {
        for (const Wire wire : gate.wires) wires_[wire].last_gate = kNone;
    }
    previous_.clear();
    return std::exchange(gates_, {});
}

}  // namespace hugrun::quantum::mps
