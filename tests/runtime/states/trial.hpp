#pragma once

#include <random>

#include "runtime/quantum/processor.hpp"
#include "tests/runtime/quantum/dense.hpp"

namespace hugrun::test {

/// Runs operations on one simulator for a group of shots, and on a dense vector for each shot. It has a small
/// scheduler of its own, so it needs no program.
class Trial final : quantum::Host {
  public:
    using Qubits = std::vector<quantum::Qubit>;

    Trial(Simulator simulator, unsigned qubits, std::uint32_t shots, std::uint64_t seed);

    /// Applies a gate under further controls.
    void apply(const quantum::Operation& operation, const Qubits& controls = {});
    /// Gives each shot a random Pauli on the qubit, with this probability.
    void strike(quantum::Qubit qubit, double probability);
    /// Measures and resets a qubit, and checks that every shot has the outcome that its dense vector has.
    void measure(quantum::Qubit qubit);
    /// Runs `body` for a random part of the shots, and then merges what sides it can.
    void for_some_shots(const std::function<void()>& body);

    /// Checks every shot's expectation value of a Pauli.
    void check_expectation(const quantum::PauliString& paulis);
    /// Checks every shot's density matrix on these qubits.
    void check_state(const Qubits& qubits);

    std::size_t side_count() const { return sides_.size(); }
    std::size_t most_amplitudes() const { return processor_.context().most_amplitudes; }
    Simulator simulator_used() const { return processor_.simulator_used().value(); }

    std::mt19937_64 random;

  private:
    struct Side {
        lanes::Mask lanes;
        quantum::SideState quantum;
    };

    void set_aside(lanes::Mask leaving) override;
    void before_copy(std::size_t /*bytes*/) override {}
    /// Calls `work` with each side active, and again for the lanes that it sets aside.
    void for_each_side(const std::function<void()>& work);
    void merge_sides();

    SimulationOptions options_;
    lanes::Pool pool_;
    lanes::Lanes lanes_;
    quantum::SideState active_;
    quantum::Processor processor_;
    lanes::Draws draws_;
    std::vector<Side> sides_;
    std::vector<DenseState> expected_;
    Word position_ = 0;
};

}  // namespace hugrun::test
