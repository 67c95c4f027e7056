#include <bit>
#include <map>
#include <numbers>
#include <random>

#include "runtime/quantum/gates.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

using namespace quantum;
using Complex = std::complex<double>;
/// Square, by rows. The first qubit is the most significant bit.
using Dense = std::vector<std::vector<Complex>>;

constexpr Complex kI{0, 1};
constexpr double kPi = std::numbers::pi;

Dense tabulate(std::size_t size, const std::function<Complex(std::size_t, std::size_t)>& entry) {
    Dense result(size, std::vector<Complex>(size));
    for (std::size_t i = 0; i < size * size; ++i) result[i / size][i % size] = entry(i / size, i % size);
    return result;
}

Dense combine(Complex a, const Dense& x, Complex b, const Dense& y) {
    return tabulate(x.size(), [&](std::size_t r, std::size_t c) { return a * x[r][c] + b * y[r][c]; });
}

Dense identity(std::size_t size) {
    return tabulate(size, [](std::size_t r, std::size_t c) { return r == c ? 1 : 0; });
}

Dense squared(const Dense& p) {
    return tabulate(4, [&](std::size_t r, std::size_t c) { return p[r / 2][c / 2] * p[r % 2][c % 2]; });
}

/// exp(-i pi h P / 2) for a P that squares to one.
Dense rotation(const Dense& p, double h) {
    return combine(std::cos(kPi * h / 2), identity(p.size()), -kI * std::sin(kPi * h / 2), p);
}

Dense controlled(const Dense& u) {
    const std::size_t n = u.size();
    return tabulate(2 * n, [&](std::size_t r, std::size_t c) {
        return r >= n && c >= n ? u[r - n][c - n] : r == c ? 1.0 : 0.0;
    });
}

/// Each gate from its textbook definition, up to a global phase.
Dense textbook(std::string_view name, double a, double b) {
    const Dense x = {{0, 1}, {1, 0}};
    const Dense y = {{0, -kI}, {kI, 0}};
    const Dense z = {{1, 0}, {0, -1}};
    const Dense axis = combine(std::cos(kPi * b), x, std::sin(kPi * b), y);
    const std::map<std::string_view, Dense> matrices = {
        {"X", x},
        {"Y", y},
        {"Z", z},
        {"H", combine(std::sqrt(0.5), x, std::sqrt(0.5), z)},
        {"S", rotation(z, 0.5)},
        {"Sdg", rotation(z, -0.5)},
        {"T", rotation(z, 0.25)},
        {"Tdg", rotation(z, -0.25)},
        {"V", rotation(x, 0.5)},
        {"Vdg", rotation(x, -0.5)},
        {"Rx", rotation(x, a)},
        {"Ry", rotation(y, a)},
        {"Rz", rotation(z, a)},
        {"PhasedX", rotation(axis, a)},
        {"CX", controlled(x)},
        {"CY", controlled(y)},
        {"CZ", controlled(z)},
        {"CRz", controlled(rotation(z, a))},
        {"Toffoli", controlled(controlled(x))},
        {"ZZPhase", rotation(squared(z), a)},
        {"PhasedXX", rotation(squared(axis), a)},
    };
    return matrices.at(name);
}

/// All amplitudes of all qubits, with qubit q as bit q.
struct Reference {
    explicit Reference(unsigned qubits) : amplitudes(std::size_t{1} << qubits) { amplitudes[0] = 1; }

    void apply(const Dense& matrix, std::span<const std::uint64_t> qubits) {
        std::vector<Complex> next(amplitudes.size());
        for (std::size_t from = 0; from < next.size(); ++from) {
            std::size_t column = 0;
            for (const std::uint64_t q : qubits) column = 2 * column + (from >> q & 1);
            for (std::size_t row = 0; row < matrix.size(); ++row) {
                std::size_t to = from;
                for (std::size_t k = 0; k < qubits.size(); ++k)
                    to ^= ((row ^ column) >> (qubits.size() - 1 - k) & 1) << qubits[k];
                next[to] += matrix[row][column] * amplitudes[from];
            }
        }
        amplitudes = next;
    }

    bool measure(std::uint64_t qubit, double uniform) {
        double one = 0;
        for (std::size_t i = 0; i < amplitudes.size(); ++i)
            one += (i >> qubit & 1) != 0 ? std::norm(amplitudes[i]) : 0;
        const bool outcome = uniform < one;
        for (std::size_t i = 0; i < amplitudes.size(); ++i) {
            amplitudes[i] *= ((i >> qubit & 1) != 0) == outcome ? 1 / std::sqrt(outcome ? one : 1 - one) : 0;
        }
        return outcome;
    }

    double distance_up_to_phase(const StateVector& state) const {
        Complex overlap = 0;
        for (std::size_t i = 0; i < amplitudes.size(); ++i)
            overlap += std::conj(amplitudes[i]) * state.amplitude(i);
        double worst = std::abs(std::abs(overlap) - 1);
        for (std::size_t i = 0; i < amplitudes.size(); ++i)
            worst = std::max(worst, std::abs(amplitudes[i] * overlap - state.amplitude(i)));
        return worst;
    }

    std::vector<Complex> amplitudes;
};

bool measure(StateVector& state, Qubit qubit, double uniform) {
    if (const std::optional<bool> known = state.known_value(qubit)) return *known;
    const std::array<double, 2> weights = state.weights(qubit);
    const bool outcome = uniform < weights[1];
    state.collapse(qubit, outcome, weights[outcome ? 1 : 0]);
    return outcome;
}

void apply(const Operation& operation, StateVector& state) {
    Factors factors;
    factorise(operation, factors);
    for (const auto& [matrix, target, controls] : factors)
        state.apply(matrix, operation.qubits[target], std::span(operation.qubits).first(controls));
}

void run_random_circuit(StateVector& state, Reference* reference, unsigned qubits, int steps,
                        std::uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
    for (int step = 0; step < steps; ++step) {
        std::vector<std::uint64_t> operands(qubits);
        std::iota(operands.begin(), operands.end(), 0);
        std::shuffle(operands.begin(), operands.end(), random);
        if (random() % 8 == 0) {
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

void allocate_in_superposition(StateVector& state, Reference* reference, unsigned qubits) {
    state.grow(qubits);
    for (Qubit qubit = 0; qubit < qubits; ++qubit) {
        const Dense turn = textbook("Ry", 0.3 + 0.02 * static_cast<double>(qubit), 0);
        state.apply({turn[0][0], turn[0][1], turn[1][0], turn[1][1]}, qubit);
        if (reference != nullptr) reference->apply(turn, {&qubit, 1});
    }
}

}  // namespace

TEST_CASE("every kernel agrees with dense linear algebra on random circuits") {
    for (const Kernels& kernels : available_kernels()) {
        for (unsigned seed = 0; seed < 24; ++seed) {
            const unsigned qubits = 3 + seed % 6;
            CAPTURE(kernels.name, seed);
            StateVector state(kernels);
            Reference reference(qubits);
            state.grow(qubits);
            run_random_circuit(state, &reference, qubits, 80, seed);
            CHECK(reference.distance_up_to_phase(state) < 1e-12);
        }
    }
}

TEST_CASE("a state that threads share is right, and the same to the bit for any number of them") {
    constexpr unsigned kQubits = 16;
    Reference reference(kQubits);
    StateVector alone;
    StateVector shared;
    shared.set_threads(3);
    for (StateVector* const state : {&alone, &shared}) {
        Reference* const checked = state == &shared ? &reference : nullptr;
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
    std::size_t differing = 0;
    for (std::uint64_t i = 0; i < 1U << kQubits; ++i)
        differing += alone.amplitude(i) != shared.amplitude(i) ? 1 : 0;
    CHECK(differing == 0);
}

TEST_CASE("the vector grows and shrinks with the qubits in superposition") {
    StateVector state;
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
