#pragma once

// runtime/states/mps: The matrix product state simulator, for wide circuits with little entanglement.
//
// Start with `MpsState` below. Gates wait in a `GateQueue` until a measurement needs them. layout.hpp then
// puts their qubits in a good order, and evolution.hpp applies them to a `Chain`, which has the tensors.
// `Truncation` decides what a cut keeps, `Cluster` samples many shots from one chain, and observables.hpp
// gives expectation values and state outputs.

#include <map>

#include "runtime/states/mps/cluster.hpp"
#include "runtime/states/mps/gate_queue.hpp"
#include "runtime/states/state.hpp"

namespace hugrun::quantum::mps {

/// The state is a product of chains, one for each set of qubits that gates have entangled, followed by the
/// queue's gates. A qubit that is in no chain, as after a measurement, is in |0> before those gates.
///
/// Methods throw `NoRoom` if the bonds grow past the run's limits.
class MpsState final : public MatrixState {
  public:
    explicit MpsState(Context& context) : MatrixState(Simulator::Mps), context_(&context) {}

    static std::shared_ptr<State> make(Context& context) { return std::make_shared<MpsState>(context); }

    std::shared_ptr<State> copy() override;
    std::size_t copy_bytes() const override;
    void apply_clifford(const MatrixGate& gate, Context& context) override;
    bool apply(const MatrixGate& gate, Context& context) override;
    std::optional<bool> known_value(Qubit qubit) const override;
    bool measure(Qubit qubit, OutcomeDraw& draw, Context& context) override;
    std::optional<std::vector<lanes::Cell>> expectations(std::span<const PauliString> paulis,
                                                         Context& context) override;
    void separate_lanes(Context& context) override;
    void write(StateVector& vector, Context& context) const override;
    void inspect(std::span<const Qubit> qubits, const PauliString& frame, const Inspector& look,
                 Context& context) override;

  private:
    using Clusters = std::map<std::uint32_t, Cluster>;
    struct Remembered;

    static constexpr std::uint32_t kNoCluster = UINT32_MAX;

    static MpsState& own(Context& context);
    /// Splits the side until its lanes agree on the chain that has this qubit, if that is being sampled.
    static void separate_lanes_at(Qubit qubit, Context& context);

    Truncation truncation() const;
    bool is_alone(Wire wire) const { return cluster_of_[wire] == kNoCluster && !queue_.has_gate_on(wire); }
    /// Applies the queue's entangling gates.
    void flush();
    void run(std::vector<WireGate> gates);
    bool is_layout_known() const;
    [[noreturn]] void refuse(const TooEntangled& cause, std::size_t qubits) const;
    /// Notes that a measurement has taken a wire out of its chain.
    void release(Wire wire);
    void write(std::span<const Qubit> qubits, StateVector& vector) const;

    Context* context_;
    GateQueue queue_;
    Clusters clusters_;
    /// For each wire, this has a key of `clusters_`, or `kNoCluster`.
    std::vector<std::uint32_t> cluster_of_;
    /// The product of the weights that truncations have kept so far.
    double fidelity_ = 1;
};

}  // namespace hugrun::quantum::mps
