#pragma once

#include "runtime/states/kinds.hpp"
#include "runtime/states/stabilizer/tableau_state.hpp"

namespace hugrun::quantum {

/// A stabilizer state. It declines every gate that is not Clifford.
///
/// A random outcome collapses the tableau to 0, and the lanes that drew otherwise get the stabilizer that
/// anticommuted with the measurement in their frames. So measurements never split a side.
class StabilizerState final : public TableauState {
  public:
    StabilizerState() : TableauState(Simulator::Stabilizer) {}

    static std::shared_ptr<State> make(Context& /*context*/) { return std::make_shared<StabilizerState>(); }
    /// Two sides merge if their states differ by a Pauli, which goes into the frames.
    static bool merge(MergingSide active, MergingSide other, Context& context);

    std::shared_ptr<State> copy() override { return std::make_shared<StabilizerState>(*this); }
    std::size_t copy_bytes() const override { return tableau.bytes(); }
    bool apply(const MatrixGate& /*gate*/, Context& /*context*/) override { return false; }
    std::optional<bool> known_value(Qubit qubit) const override { return tableau.known_value(qubit); }
    bool measure(Qubit qubit, OutcomeDraw& draw, Context& context) override;
    std::optional<std::vector<lanes::Cell>> expectations(std::span<const PauliString> paulis,
                                                         Context& context) override;
    void write(StateVector& vector, Context& /*context*/) const override { tableau.write(vector); }
};

/// Draws a fair coin for each active lane, and returns the lanes in which the coin differs from the X part of
/// the frame on this qubit. Those must be corrected once the common state has collapsed to 0.
lanes::Mask lanes_to_correct(Qubit qubit, OutcomeDraw& draw, Context& context);

}  // namespace hugrun::quantum
