// What only the near-Clifford simulator does. state_test.cpp has what all simulators do.

#include <numeric>

#include "runtime/states/near_clifford/small_vector.hpp"
#include "tests/runtime/states/trial.hpp"

namespace hugrun::test {
namespace {

using namespace quantum;

void apply(Trial& trial, GateId id, std::array<Qubit, 3> qubits, double angle = 0) {
    trial.apply({&gate_of(id), qubits, {angle}});
}

/// Applies a layer of rotations by random angles, and then a chain of CX.
void entangle(Trial& trial, Qubit begin, Qubit end) {
    for (Qubit qubit = begin; qubit < end; ++qubit)
        apply(trial, GateId::Ry, {qubit}, 0.1 + 0.01 * static_cast<double>(trial.random() % 30));
    for (Qubit qubit = begin; qubit + 1 < end; ++qubit) apply(trial, GateId::CX, {qubit, qubit + 1});
}

TEST_CASE("blocks that never meet each have a vector of their own") {
    Trial trial(Simulator::Auto, 9, 5, 1);
    for (int layer = 0; layer < 3; ++layer) {
        for (const Qubit first : {0, 3, 6}) entangle(trial, first, first + 3);
        trial.strike(layer, 0.5);
    }
    trial.check_expectation({{0, Pauli::X}, {4, Pauli::Z}, {8, Pauli::X}});
    for (Qubit qubit = 0; qubit < 9; ++qubit) trial.measure(qubit);
    CHECK(trial.simulator_used() == Simulator::NearClifford);
    CHECK(trial.most_amplitudes() == 8);
    CHECK(trial.side_count() == 1);
}

TEST_CASE("sides merge after a corrected T, and after a T that only one of them had") {
    Trial trial(Simulator::Auto, 3, 80, 2);
    apply(trial, GateId::H, {0});
    apply(trial, GateId::CX, {0, 1});
    trial.for_some_shots([&] { apply(trial, GateId::T, {1}); });
    CHECK(trial.side_count() == 1);
    trial.for_some_shots([&] {
        apply(trial, GateId::Tdg, {0});
        apply(trial, GateId::S, {1});
        apply(trial, GateId::H, {2});
    });
    CHECK(trial.side_count() == 1);
    trial.check_state({0, 1, 2});
}

TEST_CASE("a gate may have any number of controls") {
    const GateId id = GENERATE(GateId::X, GateId::Ry, GateId::T);
    Trial trial(Simulator::NearClifford, 9, 2, 3);
    Trial::Qubits controls(8);
    std::iota(controls.begin(), controls.end(), 1);
    for (Qubit qubit = 0; qubit < 9; ++qubit) apply(trial, GateId::Ry, {qubit}, qubit == 0 ? 0.3 : 0.9);
    trial.strike(3, 0.5);
    trial.apply({&gate_of(id), {0}, {0.7}}, controls);
    trial.check_state({0, 1, 8});
}

TEST_CASE("auto goes over to the state vector with the magic that is already in vectors") {
    Trial trial(Simulator::Auto, 14, 2, GENERATE(4, 5));
    for (const Qubit first : {0, 4, 0, 4}) entangle(trial, first, first + 4);
    apply(trial, GateId::H, {13});
    apply(trial, GateId::CY, {13, 2});
    trial.strike(1, 0.5);
    for (const Qubit qubit : {0, 5}) trial.measure(qubit);
    REQUIRE(trial.simulator_used() == Simulator::NearClifford);
    for (int layer = 0; layer < 3; ++layer) entangle(trial, 0, 14);
    CHECK(trial.simulator_used() == Simulator::StateVector);
    trial.check_state({1, 6, 13});
}

TEST_CASE("a few qubits of a wide state are shown without writing out the rest") {
    Trial trial(Simulator::Auto, 17, 1, 6);
    for (Qubit qubit = 0; qubit < 17; ++qubit) apply(trial, GateId::H, {qubit});
    for (const Qubit qubit : {0, 1, 2, 9}) {
        apply(trial, GateId::T, {qubit});
        apply(trial, GateId::CZ, {qubit, qubit + 1});
    }
    trial.check_expectation({{1, Pauli::X}});
    apply(trial, GateId::Rx, {2}, 0.3);
    apply(trial, GateId::CY, {2, 16});
    trial.strike(2, 1);
    trial.check_state({2, 1});
    CHECK(trial.most_amplitudes() <= 8);
}

TEST_CASE("the stabilizers of a vector generate just the Paulis of which it is an eigenstate") {
    using near_clifford::SmallPauli;
    std::mt19937_64 random(7);
    for (int round = 0; round < 60; ++round) {
        near_clifford::SmallVector vector(16);
        vector[0] = 1;
        for (int gate = 0; gate < round % 12; ++gate)
            near_clifford::rotate(vector, {random() % 16, random() % 16},
                                  phase(random() % 4 == 0 ? 0.125 : 0.25));
        const std::vector<SmallPauli> found = near_clifford::stabilizers(vector);
        std::size_t eigen_paulis = 0;
        for (Word bits = 0; bits < 256; ++bits) {
            const SmallPauli pauli{bits % 16, bits / 16};
            const bool is_eigen = std::abs(near_clifford::expectation(vector, pauli)) > 1 - 1e-9;
            eigen_paulis += is_eigen ? 1 : 0;
            if (bits != 0)
                REQUIRE(near_clifford::intersection({&pauli, 1}, found).size() == (is_eigen ? 1 : 0));
        }
        CHECK(eigen_paulis == 1U << found.size());
    }
}

}  // namespace
}  // namespace hugrun::test
