#include "runtime/states/vector/mixture.hpp"

#include <cmath>
#include <numeric>

#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

using namespace quantum;
using Complex = std::complex<double>;

Matrix rotation(double angle) {
    const Complex sine = std::polar(std::sin(angle), 3 * angle);
    return {std::cos(angle), -std::conj(sine), sine, std::cos(angle)};
}

void copy_bit(StateVector& state, Qubit from, Qubit to) { state.apply({0, 1, 1, 0}, to, {&from, 1}); }

std::vector<Qubit> first_qubits(std::size_t count) {
    std::vector<Qubit> qubits(count);
    std::iota(qubits.begin(), qubits.end(), 0);
    return qubits;
}

TEST_CASE("a pure state is copied out in the order of the listed qubits") {
    const VectorSettings settings;
    StateVector state(settings);
    state.grow(16);
    for (Qubit qubit = 0; qubit < 14; ++qubit)
        state.apply(rotation(0.3 + 0.05 * static_cast<double>(qubit)), qubit);
    state.apply({0, 1, 1, 0}, 15);
    state.make_readable();
    const std::vector<Qubit> listed = {3, 15, 0, 1, 2, 13, 12, 14, 4, 5, 6, 7, 11, 10, 9, 8};
    const std::vector<Component> found = mixture(state, listed);
    REQUIRE(found.size() == 1);
    CHECK(found[0].probability == 1);
    double error = 0;
    for (std::size_t row = 0; row < 1U << 16; ++row) {
        std::uint64_t index = 0;
        for (std::size_t i = 0; i < 16; ++i) index |= (row >> (15 - i) & 1) << listed[i];
        error += std::norm(found[0].amplitudes[row] - state.global_phase * state.amplitude(index));
    }
    CHECK(error < 1e-24);
}

TEST_CASE("a mixture has the eigenvalues that were put in, whichever side is the larger") {
    const auto [listed, traced, pairs] = GENERATE(table<Qubit, Qubit, Qubit>(
        {{1, 1, 1}, {2, 9, 2}, {9, 1, 1}, {7, 7, 0}, {7, 7, 1}, {7, 6, 4}, {5, 8, 5}}));
    CAPTURE(listed, traced, pairs);
    const VectorSettings settings;
    StateVector state(settings);
    state.grow(listed + traced);
    std::vector<double> expected = {1};
    for (Qubit pair = 0; pair < pairs; ++pair) {
        const double angle = 0.3 + 0.1 * static_cast<double>(pair);
        state.apply(rotation(angle), pair);
        copy_bit(state, pair, listed + pair);
        for (double& value : expected) value *= std::pow(std::cos(angle), 2);
        for (const double value : std::vector(expected))
            expected.push_back(value * std::pow(std::tan(angle), 2));
    }
    std::ranges::sort(expected, std::greater{});
    // Gates within either side hide the pairs, and keep the eigenvalues.
    for (Qubit qubit = 0; qubit < listed + traced; ++qubit) {
        state.apply(rotation(0.7), qubit);
        if (qubit != 0 && qubit != listed) copy_bit(state, qubit - 1, qubit);
    }
    state.make_readable();
    std::vector<Qubit> qubits = first_qubits(listed);
    std::ranges::reverse(qubits);
    const std::vector<Component> found = mixture(state, qubits);
    REQUIRE(found.size() == expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
        CHECK(std::abs(found[i].probability - expected[i]) < 1e-13);
        // Among unit vectors, only the eigenvectors have all these weights.
        double weight = 0;
        for (std::uint64_t rest = 0; rest < 1U << traced; ++rest) {
            Complex overlap = 0;
            for (std::uint64_t row = 0; row < 1U << listed; ++row)
                overlap += std::conj(found[i].amplitudes[row]) * state.amplitude(rest << listed | row);
            weight += std::norm(overlap);
        }
        CHECK(std::abs(weight - expected[i]) < 1e-13);
        CHECK((found[i].amplitudes[0].real() > 0 && found[i].amplitudes[0].imag() == 0));
    }
}

TEST_CASE("equally likely components are basis states where they can be, and too many are refused") {
    const VectorSettings settings;
    StateVector state(settings);
    state.grow(18);
    for (Qubit qubit = 0; qubit < 9; ++qubit) {
        state.apply(rotation(std::atan(1)), qubit);
        copy_bit(state, qubit, qubit + 9);
        state.apply(rotation(0.4), qubit);
    }
    state.make_readable();
    for (const std::size_t count : {1, 4}) {
        const std::vector<Component> found = mixture(state, first_qubits(count));
        REQUIRE(found.size() == 1U << count);
        for (std::size_t i = 0; i < found.size(); ++i) CHECK(std::abs(found[i].amplitudes[i] - 1.0) < 1e-12);
    }
    CHECK(mentions(error_of([&] { mixture(state, first_qubits(9)); }).what(), "too many vectors"));
}

}  // namespace
}  // namespace hugrun::test
