#pragma once

#include "runtime/states/state.hpp"

namespace hugrun::quantum {

/// Stands in for a simulator, to find how large a program is after it has been refused. It knows only which
/// qubits are in superposition, and tosses a coin when one of them is measured.
class CountingState final : public MatrixState {
  public:
    /// It raises `most_superposed` to the most qubits that it has had in superposition at once.
    explicit CountingState(std::size_t& most_superposed)
        : MatrixState(Simulator::StateVector), most_superposed_(&most_superposed) {}

    std::shared_ptr<State> copy() override { return std::make_shared<CountingState>(*this); }
    std::size_t copy_bytes() const override { return 0; }
    void apply_clifford(const MatrixGate& gate, Context& context) override;
    bool apply(const MatrixGate& gate, Context& context) override;
    std::optional<bool> known_value(Qubit qubit) const override {
        return qubit < values_.size() ? values_[qubit] : false;
    }
    bool measure(Qubit qubit, OutcomeDraw& draw, Context& context) override;
    std::optional<std::vector<lanes::Cell>> expectations(std::span<const PauliString> paulis,
                                                         Context& /*context*/) override {
        return std::vector<lanes::Cell>(paulis.size());
    }
    void write(StateVector& /*vector*/, Context& /*context*/) const override {}

  private:
    std::vector<std::optional<bool>> values_;
    std::size_t superposed_ = 0;
    std::size_t* most_superposed_;
};

}  // namespace hugrun::quantum
