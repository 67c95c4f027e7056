#pragma once

#include "runtime/states/state.hpp"
#include "runtime/states/vector/sampler.hpp"

namespace hugrun::quantum {

/// A state vector as the common state of a side. Lanes are set aside where a gate would feel the difference
/// between their frames, and where a measurement leaves them in different vectors, unless a `Sampler` keeps
/// them together. They never merge again.
class VectorState final : public MatrixState {
  public:
    explicit VectorState(StateVector vector)
        : MatrixState(Simulator::StateVector), vector(std::move(vector)) {}

    StateVector vector;

    static std::shared_ptr<State> make(Context& context);
    static std::shared_ptr<State> take_over(Context& context);
    /// Returns the active lanes' vector, ready to be changed. Their state must be of this kind.
    static StateVector& own_vector(Context& context);

    std::shared_ptr<State> copy() override;
    /// A copy shares the amplitudes for as long as it can, and they are counted where they are copied.
    std::size_t copy_bytes() const override { return 0; }
    void apply_clifford(const MatrixGate& gate, Context& context) override;
    bool apply(const MatrixGate& gate, Context& context) override;
    std::optional<bool> known_value(Qubit qubit) const override;
    bool measure(Qubit qubit, OutcomeDraw& draw, Context& context) override;
    std::optional<std::vector<lanes::Cell>> expectations(std::span<const PauliString> paulis,
                                                         Context& context) override;
    void separate_lanes(Context& context) override;
    void write(StateVector& copy, Context& /*context*/) const override { copy = vector; }
    void inspect(std::span<const Qubit> qubits, const PauliString& frame, const Inspector& look,
                 Context& context) override;

  private:
    Sampler sampler_;
};

/// Returns a vector with all of the group's qubits in |0>, in the precision and on the device of the run.
StateVector new_vector(Context& context);

/// Multiplies a vector by a frame, and calls `look` once its amplitudes can be read.
void show(StateVector& vector, const PauliString& frame, const State::Inspector& look);

}  // namespace hugrun::quantum
