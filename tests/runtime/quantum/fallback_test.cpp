#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

TEST_CASE("a shot that starts again as a matrix product state traces each operation once") {
    Main main;
    Wires qubits;
    for (int i = 0; i < 70; ++i) qubits.push_back(gate(main.body, "QAlloc", {}));
    // Two staircases in opposite directions bring every T gate into each qubit's past.
    for (int sweep = 0; sweep < 2; ++sweep) {
        for (Wire& qubit : qubits)
            qubit = gate(main.body, "V", {gate(main.body, "T", {gate(main.body, "H", {qubit})})});
        for (std::size_t i = 1; i < qubits.size(); ++i) {
            const Added pair = main.body.add("tket.quantum.CX", {qubits[i - 1], qubits[i]});
            qubits[i] = gate(main.body, "H", {gate(main.body, "T", {pair[1]})});
            qubits[i - 1] = pair[0];
        }
        std::ranges::reverse(qubits);
    }
    for (const Wire qubit : qubits) output(main.body, "bit", measure(main.body, qubit));
    main.body.finish();

    const Program program(main.graph);
    const auto traced_on = [&](Simulator simulator) {
        std::vector<std::array<std::uint64_t, 4>> trace;
        RunOptions options{.shots = 2, .seed = 1, .threads = 1, .simulation = {.simulator = simulator}};
        options.simulation.trace = [&](std::uint64_t shot, const NativeOp& op) {
            trace.push_back({shot, static_cast<std::uint64_t>(op.kind), op.qubits[0], op.outcome});
        };
        const auto check = [](const Shot& shot) { CHECK(shot.ending != Ending::Panicked); };
        CHECK(program.run(options, check).simulator == Simulator::Mps);
        return trace;
    };
    CHECK((traced_on(Simulator::Auto) == traced_on(Simulator::Mps)));
}

}  // namespace
}  // namespace hugrun::test
