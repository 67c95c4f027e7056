#include <random>

#include "tests/runtime/programs.hpp"

namespace hugrun::test {

TEST_CASE("shots that lose gates on a shared tableau are those that skip them on a vector of their own") {
    const unsigned seed = GENERATE(range(0U, 8U));
    CAPTURE(seed);
    std::mt19937 random(seed);
    Main main;
    Wires qubits;
    for (int i = 0; i < 6; ++i) qubits.push_back(gate(main.body, "QAlloc", {}));
    for (int i = 0; i < 80; ++i) {
        std::ranges::shuffle(qubits, random);
        const unsigned kind = random() % 8;
        if (kind < 3) {
            qubits[0] = gate(main.body, std::array{"H", "S", "V"}[kind], {qubits[0]});
        } else if (kind < 7) {
            const Added both =
                main.body.add(kind < 5 ? "tket.quantum.CX" : "tket.quantum.CY", {qubits[0], qubits[1]});
            std::ranges::copy(both.outputs, qubits.begin());
        } else {
            output(main.body, "m", measure(main.body, qubits[0]));
            qubits[0] = gate(main.body, "QAlloc", {});
        }
    }
    for (const Wire qubit : qubits) output(main.body, "m", measure(main.body, qubit));
    main.body.finish();

    const Program program(main.graph);
    RunOptions options{.shots = 100, .seed = seed, .threads = 1, .group_size = 100};
    options.simulation.noise.model = load_noise_model(R"({"preset": "helios", "p1": 0.02, "p2": 0.05})");
    std::vector<Shot> together;
    const RunSummary summary = program.run(options, [&](const Shot& shot) { together.push_back(shot); });
    CHECK(summary.divergences.empty());
    CHECK(summary.durations.shots == 100);
    options.group_size = 1;
    options.simulation.simulator = Simulator::StateVector;
    CHECK(program.run(options) == together);
}

}  // namespace hugrun::test
