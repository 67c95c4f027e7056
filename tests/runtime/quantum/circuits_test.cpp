// Whole circuits, through the frames and either simulator, against dense linear algebra.

#include <random>

#include "runtime/gates/native_gates.hpp"
#include "tests/runtime/programs.hpp"
#include "tests/runtime/quantum/dense.hpp"

namespace hugrun::test {
namespace {

using quantum::Operation;

constexpr unsigned kQubits = 5;

/// An operation with no gate measures its first qubit.
std::vector<Operation> random_circuit(std::uint64_t seed, int clifford_steps, int other_steps) {
    std::mt19937_64 random(seed);
    std::vector<Operation> circuit;
    while (std::ssize(circuit) < clifford_steps + other_steps) {
        std::array<quantum::Qubit, kQubits> order = {0, 1, 2, 3, 4};
        std::shuffle(order.begin(), order.end(), random);
        const quantum::Gate& gate = quantum::gates()[random() % quantum::gates().size()];
        const bool is_clifford = std::ssize(circuit) < clifford_steps;
        if (is_clifford && gate.name.starts_with('T')) continue;
        const double unit = !is_clifford ? 0.13 : gate.name == "CRz" ? 1 : 0.5;
        const auto angle = [&] { return unit * (static_cast<double>(random() % 16) - 8); };
        circuit.push_back(
            {random() % 7 == 0 ? nullptr : &gate, {order[0], order[1], order[2]}, {angle(), angle()}});
    }
    return circuit;
}

void apply_densely(DenseState& state, const Operation& operation) {
    const auto& [gate, qubits, angles] = operation;
    state.apply(textbook(gate->name, angles[0], angles[1]), std::span(qubits).first(gate->qubits));
}

void build(RegionBuilder& body, const std::vector<Operation>& circuit) {
    Wires wires;
    for (unsigned i = 0; i < kQubits; ++i) {
        wires.push_back(gate(body, "QAlloc", {}));
        if (i > 0) body.order(wires[i - 1].node, wires[i].node);
    }
    for (const auto& [which, qubits, angles] : circuit) {
        if (which == nullptr) {
            const Added measured = body.add("tket.quantum.Measure", {wires[qubits[0]]});
            wires[qubits[0]] = measured[0];
            output(body, "m", measured[1]);
            continue;
        }
        const bool is_native = which->name.starts_with("Phased") || which->name == "ZZPhase";
        Wires inputs;
        for (unsigned i = 0; i < which->qubits; ++i) inputs.push_back(wires[qubits[i]]);
        for (unsigned i = 0; i < which->angles; ++i) {
            const Wire angle = body.load(Constant::float64(is_native ? angles[i] * kPi : angles[i]));
            inputs.push_back(is_native ? angle
                                       : body.add("tket.rotation.from_halfturns_unchecked", {angle})[0]);
        }
        const std::string extension = !is_native                 ? "tket.quantum."
                                      : which->name == "ZZPhase" ? "tket.qsystem.helios."
                                                                 : "tket.qsystem.sol.";
        const Added applied = body.add(extension + std::string(which->name), inputs);
        for (unsigned i = 0; i < which->qubits; ++i) wires[qubits[i]] = applied[i];
    }
    std::ranges::reverse(wires);
    const Wire array =
        body.add("collections.array.new_array", wires, {Term::nat(kQubits), types::qubit()})[0];
    body.finish(
        body.add("tket.debug.StateResult", {array}, {Term::string("end"), Term::nat(kQubits)}).outputs);
}

/// Follows the shot's outcomes, each of which must be possible, and compares the final states.
double overlap(const std::vector<Operation>& circuit, const Shot& shot) {
    DenseState expected(kQubits);
    auto output = shot.outputs.begin();
    for (const Operation& operation : circuit) {
        if (operation.gate != nullptr) {
            apply_densely(expected, operation);
            continue;
        }
        const bool outcome = output++->datum == Datum{true};
        REQUIRE(expected.measure(operation.qubits[0], outcome ? 1e-9 : 1 - 1e-9) == outcome);
    }
    const auto list = [](const Datum& datum) -> const Datum::List& {
        return std::get<Datum::List>(datum.value);
    };
    Complex sum = 0;
    for (std::size_t i = 0; const Datum& pair : list(list(list(output->datum).at(0))[1])) {
        const Complex amplitude(std::get<double>(list(pair)[0].value), std::get<double>(list(pair)[1].value));
        sum += std::conj(expected.amplitudes[i++]) * amplitude;
    }
    return std::abs(sum);
}

}  // namespace

TEST_CASE("every simulator leaves each shot of a group in the state that its outcomes lead to") {
    const Simulator simulator =
        GENERATE(Simulator::Stabilizer, Simulator::Auto, Simulator::NearClifford, Simulator::StateVector);
    for (std::uint64_t seed = 0; seed < 25; ++seed) {
        CAPTURE(simulator, seed);
        const std::vector<Operation> circuit =
            random_circuit(seed, 60, simulator == Simulator::Stabilizer ? 0 : 20);
        Main main({types::array(kQubits, types::qubit())});
        build(main.body, circuit);
        for (const Shot& shot :
             Program(main.graph).run({.shots = 12, .seed = seed, .simulation = {simulator}})) {
            REQUIRE(shot.message.empty());
            CHECK(std::abs(overlap(circuit, shot) - 1) < 1e-12);
        }
    }
}

TEST_CASE("each gate is the product of its native gates, and is undone by its inverse") {
    const Platform platform = GENERATE(Platform::Helios, Platform::Sol);
    for (const quantum::Gate& gate : quantum::gates()) {
        CAPTURE(platform, gate.name);
        // Half of a Bell pair per operand shows the gate's whole action in one state.
        DenseState state(6);
        for (const std::uint64_t qubit : {0, 1, 2}) {
            state.apply(textbook("H", 0, 0), {&qubit, 1});
            state.apply(textbook("CX", 0, 0), std::array{qubit, qubit + 3});
        }
        const Operation operation{&gate, {2, 0, 1}, {0.37, -0.81}};
        for (const Operation& native : quantum::native_gates(operation, platform))
            apply_densely(state, native);
        apply_densely(state, quantum::inverse(operation));
        Complex sum = 0;
        for (std::size_t i = 0; i < 8; ++i) sum += state.amplitudes[9 * i];
        CHECK(std::abs(std::norm(sum) - 8) < 1e-12);
    }
}

TEST_CASE("the stabilizer simulator names a gate that it cannot run, and auto goes by the angle") {
    const double angle = GENERATE(0.5, 0.25);
    Main main({types::array(kQubits, types::qubit())});
    build(main.body, {{&quantum::gate_of(quantum::GateId::Ry), {0}, {angle}}});
    const Program program(main.graph);
    CHECK(program.run({}, [](const Shot&) {}).simulator ==
          (angle == 0.5 ? Simulator::Stabilizer : Simulator::NearClifford));
    const Shot forced = program.run({.shots = 9, .simulation = {Simulator::Stabilizer}}).at(0);
    CHECK(forced.message.starts_with("the gate Ry of 0.25 half-turns is not Clifford") == (angle == 0.25));
}

}  // namespace hugrun::test
