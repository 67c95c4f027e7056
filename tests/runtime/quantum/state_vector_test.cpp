#include <random>

#include "tests/runtime/quantum/dense.hpp"

namespace hugrun::test {
namespace {

using namespace quantum;

bool measure(StateVector& state, Qubit qubit, double uniform) {
    if (const std::optional<bool> known = state.known_value(qubit)) return *known;
    const std::array<double, 2> weights = state.weights(qubit);
    const bool outcome = uniform < weights[1] / (weights[0] + weights[1]);
    state.collapse(qubit, outcome);
    return outcome;
}

void apply(const Operation& operation, StateVector& state) {
    Factors factors;
    factorise(operation, factors);
    for (const auto& [matrix, target, controls] : factors)
        state.apply(matrix, operation.qubits[target], std::span(operation.qubits).first(controls));
}

void run_random_circuit(StateVector& state, DenseState* reference, unsigned qubits, int steps,
                        std::uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
    for (int step = 0; step < steps; ++step) {
        std::vector<std::uint64_t> operands(qubits);
        std::iota(operands.begin(), operands.end(), 0);
        std::shuffle(operands.begin(), operands.end(), random);
        if (random() % 24 == 0) {
            const double draw = uniform();
            const bool outcome = measure(state, operands[0], draw);
            if (reference != nullptr) REQUIRE(outcome == reference->measure(operands[0], draw));
            continue;
        }
        const Gate& gate = gates()[random() % gates().size()];
        // Half of the angles are multiples of a right angle, which take the special paths.
        const auto angle = [&] {
            return random() % 2 == 0 ? 8 * uniform() - 4 : 0.5 * static_cast<double>(random() % 16) - 4;
        };
        const double angles[] = {angle(), angle()};
        apply({&gate, {operands[0], operands[1], operands[2]}, {angles[0], angles[1]}}, state);
        operands.resize(gate.qubits);
        if (reference != nullptr) reference->apply(textbook(gate.name, angles[0], angles[1]), operands);
    }
}

void allocate_in_superposition(StateVector& state, DenseState* reference, unsigned qubits) {
    state.grow(qubits);
    for (Qubit qubit = 0; qubit < qubits; ++qubit) {
        const Dense turn = textbook("Ry", 0.3 + 0.02 * static_cast<double>(qubit), 0);
        state.apply({turn[0][0], turn[0][1], turn[1][0], turn[1][1]}, qubit);
        if (reference != nullptr) reference->apply(turn, {&qubit, 1});
    }
}

}  // namespace

TEST_CASE("every kernel agrees with dense linear algebra on random circuits") {
    const Precision precision = GENERATE(Precision::Double, Precision::Single);
    for (const Kernels& kernels : available_kernels()) {
        // Small tiles, so that states of this size take several passes of several tiles.
        const Engine engine{.precision = precision, .kernels = &kernels, .tile_bytes = 2048};
        for (unsigned seed = 0; seed < 30; ++seed) {
            const unsigned qubits = 3 + seed % 10;
            CAPTURE(precision, kernels.name, seed);
            StateVector state(engine);
            DenseState reference(qubits);
            state.grow(qubits);
            if (seed % 3 != 0) allocate_in_superposition(state, &reference, qubits);
            run_random_circuit(state, &reference, qubits, 200, seed);
            CHECK(reference.distance_up_to_phase(state) < (precision == Precision::Double ? 1e-12 : 1e-5));
        }
    }
}

TEST_CASE("a Fourier transform takes a step for each qubit, and keeps its global phase") {
    constexpr unsigned kQubits = 10;
    Fusion fusion;
    const Engine engine;
    StateVector state(engine);
    state.grow(kQubits);
    Complex unused = 1;
    const Matrix h = gate_named("H").matrix(nullptr);
    constexpr std::uint64_t kInput = 0b1011001101;
    for (Qubit qubit = 0; qubit < kQubits; ++qubit) {
        // This leaves the qubit in the vector, where its phases are not just numbers.
        for (int i = 0; i < 2; ++i) state.apply(h, qubit);
        if ((kInput >> (kQubits - 1 - qubit) & 1) != 0) state.apply({0, 1, 1, 0}, qubit);
    }
    for (Qubit target = 0; target < kQubits; ++target) {
        state.apply(h, target);
        fusion.add(h, 1U << target, 0, unused);
        for (Qubit control = target + 1; control < kQubits; ++control) {
            const Matrix turn{1, 0, 0, std::polar(1.0, std::ldexp(kPi, static_cast<int>(target - control)))};
            state.apply(turn, target, {&control, 1});
            fusion.add(turn, 1U << target, 1U << control, unused);
        }
    }
    CHECK(fusion.take(false, unused).size() == kQubits);
    state.settle();
    double worst = 0;
    for (std::uint64_t k = 0; k < 1024; ++k) {
        const Complex expected = std::polar(1 / 32.0, kPi * static_cast<double>(k * kInput % 1024) / 512);
        worst = std::max(worst, std::abs(state.global_phase * state.amplitude(k) - expected));
    }
    CHECK(worst < 1e-14);
}

TEST_CASE("copies of a state go their own ways after measurements") {
    constexpr unsigned kQubits = 11;
    const Engine engine;
    StateVector state(engine);
    DenseState reference(kQubits);
    allocate_in_superposition(state, &reference, kQubits);
    run_random_circuit(state, &reference, kQubits, 40, 1);
    for (Qubit qubit = 0; qubit < kQubits; ++qubit) {
        StateVector copy = state;
        DenseState copied = reference;
        CHECK(measure(copy, qubit, 0.9) == copied.measure(qubit, 0.9));
        CHECK(measure(state, qubit, 0.1) == reference.measure(qubit, 0.1));
        run_random_circuit(copy, &copied, kQubits, 5, qubit);
        CHECK(copied.distance_up_to_phase(copy) < 1e-12);
    }
    CHECK(reference.distance_up_to_phase(state) < 1e-12);
}

TEST_CASE("a state that threads share is right, and the same to the bit for any number of them") {
    constexpr unsigned kQubits = 16;
    DenseState reference(kQubits);
    const Engine engines[] = {{}, {.threads = 3}};
    StateVector alone(engines[0]);
    StateVector shared(engines[1]);
    for (StateVector* const state : {&alone, &shared}) {
        DenseState* const checked = state == &shared ? &reference : nullptr;
        allocate_in_superposition(*state, checked, kQubits);
        // The lowest and the highest qubit leave the vector in different ways.
        for (const std::uint64_t qubit : {0, 15}) {
            const bool outcome = measure(*state, qubit, 0.1);
            if (checked != nullptr) CHECK(outcome == checked->measure(qubit, 0.1));
            const Dense h = textbook("H", 0, 0);
            state->apply({h[0][0], h[0][1], h[1][0], h[1][1]}, qubit);
            if (checked != nullptr) checked->apply(h, {&qubit, 1});
        }
        run_random_circuit(*state, checked, kQubits, 24, 5);
    }
    CHECK(reference.distance_up_to_phase(shared) < 1e-12);
    alone.settle();
    std::size_t differing = 0;
    for (std::uint64_t i = 0; i < 1U << kQubits; ++i)
        differing += alone.amplitude(i) != shared.amplitude(i) ? 1 : 0;
    CHECK(differing == 0);
}

TEST_CASE("the vector grows and shrinks with the qubits in superposition") {
    const Engine engine;
    StateVector state(engine);
    allocate_in_superposition(state, nullptr, 5);
    state.grow(1000);
    for (Qubit qubit = 5; qubit < 1000; ++qubit) state.apply({0, 1, 1, 0}, qubit);
    CHECK(state.amplitude_count() == 32);
    measure(state, 1, 0.5);
    measure(state, 3, 0.5);
    CHECK(state.amplitude_count() == 8);
    CHECK(state.known_value(700) == true);
}

}  // namespace hugrun::test
