// One suite for every row of the table of simulators, against dense linear algebra.

#include <numeric>

#include "runtime/states/kinds.hpp"
#include "tests/runtime/states/trial.hpp"

namespace hugrun::test {
namespace {

using namespace quantum;

constexpr unsigned kQubits = 5;

std::vector<Simulator> simulators_with_a_state() {
    std::vector<Simulator> simulators;
    for (const StateKind& kind : state_kinds()) {
        if (kind.simulator != Simulator::Coinflip) simulators.push_back(kind.simulator);
    }
    return simulators;
}

Trial::Qubits shuffled_qubits(Trial& trial) {
    Trial::Qubits qubits(kQubits);
    std::iota(qubits.begin(), qubits.end(), 0);
    std::shuffle(qubits.begin(), qubits.end(), trial.random);
    return qubits;
}

/// Applies a random gate. With `magic`, that is the chance of one that need not be Clifford.
void apply_any_gate(Trial& trial, double magic) {
    const Trial::Qubits qubits = shuffled_qubits(trial);
    if (!std::bernoulli_distribution(magic)(trial.random)) {
        constexpr GateId kCliffords[] = {GateId::H,  GateId::H,  GateId::S,  GateId::V,       GateId::Y,
                                         GateId::CX, GateId::CY, GateId::CZ, GateId::ZZPhase, GateId::Ry};
        return trial.apply(
            {&gate_of(kCliffords[trial.random() % std::size(kCliffords)]), {qubits[0], qubits[1]}, {0.5}});
    }
    const Gate& gate =
        trial.random() % 2 == 0 ? gate_of(GateId::T) : gates()[trial.random() % gates().size()];
    const auto angle = [&] {
        return (trial.random() % 2 == 0 ? 0.25 : 0.13) * (static_cast<double>(trial.random() % 16) - 8);
    };
    const int controls = trial.random() % 6 == 0 ? 1 + static_cast<int>(trial.random() % 2) : 0;
    trial.apply({&gate, {qubits[0], qubits[1], qubits[2]}, {angle(), angle()}},
                {qubits.end() - controls, qubits.end()});
}

void run_random_steps(Trial& trial, int steps, double magic, int depth) {
    for (int step = 0; step < steps; ++step) {
        const std::uint64_t choice = trial.random() % 20;
        if (choice < 2) {
            trial.measure(trial.random() % kQubits);
        } else if (choice < 4) {
            trial.strike(trial.random() % kQubits, 0.2);
        } else if (choice == 4 && depth > 0) {
            trial.for_some_shots([&] { run_random_steps(trial, 4, magic, depth - 1); });
        } else {
            apply_any_gate(trial, magic);
        }
    }
}

TEST_CASE("every simulator gives each shot its dense vector's outcomes, expectations and states") {
    const Simulator simulator = GENERATE(from_range(simulators_with_a_state()));
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        CAPTURE(kind_of(simulator).name, seed);
        Trial trial(simulator, kQubits, seed % 10 == 0 ? 70 : 1 + seed % 12, seed);
        const double magic =
            simulator == Simulator::Stabilizer ? 0 : 0.05 + 0.1 * static_cast<double>(seed % 4);
        for (int round = 0; round < 3; ++round) {
            run_random_steps(trial, 25, magic, 2);
            PauliString paulis;
            for (const Qubit qubit : shuffled_qubits(trial)) {
                if (trial.random() % 3 == 0)
                    paulis.emplace_back(qubit, static_cast<Pauli>(1 + trial.random() % 3));
            }
            trial.check_expectation(paulis);
        }
        Trial::Qubits shown = shuffled_qubits(trial);
        shown.resize(1 + seed % 3);
        trial.check_state(shown);
        for (const Qubit qubit : shuffled_qubits(trial)) trial.measure(qubit);
    }
}

TEST_CASE("sides whose states differ by a Pauli merge, on every simulator that says it can") {
    const Simulator simulator = GENERATE(from_range(simulators_with_a_state()));
    CAPTURE(kind_of(simulator).name);
    Trial trial(simulator, 2, 40, 1);
    trial.apply({&gate_of(GateId::H), {0}});
    trial.apply({&gate_of(GateId::CX), {0, 1}});
    trial.for_some_shots([&] {
        for (const Qubit qubit : {0, 1}) trial.apply({&gate_of(GateId::S), {qubit}});
    });
    CHECK(trial.side_count() == (kind_of(trial.simulator_used()).merge != nullptr ? 1 : 2));
    trial.check_state({0, 1});
}

}  // namespace
}  // namespace hugrun::test
