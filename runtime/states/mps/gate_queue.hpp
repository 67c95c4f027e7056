#pragma once

#include "runtime/gates/pauli.hpp"
#include "runtime/states/mps/wire_gate.hpp"

namespace hugrun::quantum::mps {

/// The gates that have not been applied to the chains yet.
///
/// Gates in a row on the same two qubits are multiplied together. If their product entangles nothing, or only
/// swaps the qubits, it leaves the queue again. The one-qubit gates after a wire's last entangling gate are
/// *held* as one matrix, until the next such gate or a measurement takes them.
class GateQueue {
  public:
    /// Adds qubits until there are this many.
    void grow(std::size_t qubits);
    std::size_t qubit_count() const { return wire_of_.size(); }
    Wire wire_of(Qubit qubit) const { return wire_of_[qubit]; }

    /// Adds a unitary that acts where every control is 1.
    void add(const Matrix& matrix, Qubit target, std::span<const Qubit> controls);

    /// Returns the entangling gates in order. Those that have cancelled are still there, with no wires.
    std::span<const WireGate> gates() const { return gates_; }
    bool has_gate_on(Wire wire) const { return wires_[wire].last_gate != kNone; }
    /// Takes out the entangling gates, all of which come before the held ones.
    std::vector<WireGate> take_gates();

    const Matrix& held(Wire wire) const { return wires_[wire].held; }
    Matrix take_held(Wire wire);

  private:
    static constexpr std::uint32_t kNone = UINT32_MAX;

    struct WireState {
        Matrix held = kIdentity;
        std::uint32_t last_gate = kNone;
    };

    void push(WireGate gate);
    void add_pair(const Matrix& matrix, Qubit control, Qubit target);

    std::vector<Wire> wire_of_;
    std::vector<WireState> wires_;
    std::vector<WireGate> gates_;
    /// For each gate, the gates before it on its first two wires.
    std::vector<std::array<std::uint32_t, 2>> previous_;
};

}  // namespace hugrun::quantum::mps
