#pragma once

#include <deque>
#include <numeric>
#include <random>

#include "runtime/states/vector/kernels.hpp"
#include "runtime/states/vector/state_vector.hpp"
#include "tests/runtime/quantum/dense.hpp"

namespace hugrun::test {

/// A state vector on each of some setups, which all get what dense linear algebra gets.
class Comparison {
  public:
    using Qubits = std::vector<std::uint64_t>;

    Comparison(const std::deque<quantum::VectorSettings>& setups, unsigned qubits, std::uint64_t seed)
        : reference(qubits), setups_(&setups), qubits_(qubits), random_(seed) {
        for (const quantum::VectorSettings& settings : setups) states.emplace_back(settings).grow(qubits);
    }

    /// The last qubit is the target, and the others are controls.
    void apply(Dense matrix, const Qubits& qubits) {
        const std::span controls(qubits.begin(), qubits.end() - 1);
        for (quantum::StateVector& state : states)
            state.apply({matrix[0][0], matrix[0][1], matrix[1][0], matrix[1][1]}, qubits.back(), controls);
        while (matrix.size() < 1U << qubits.size()) matrix = controlled(matrix);
        reference.apply(matrix, qubits);
    }

    void apply(const quantum::Operation& operation) {
        const auto& [gate, qubits, angles] = operation;
        quantum::Factors factors;
        factorise(operation, factors);
        for (quantum::StateVector& state : states) {
            for (const auto& [matrix, target, controls] : factors)
                state.apply(matrix, qubits[target], std::span(qubits).first(controls));
        }
        reference.apply(textbook(gate->name, angles[0], angles[1]), std::span(qubits).first(gate->qubits));
        has_exact_phase_ = false;
    }

    void measure(std::uint64_t qubit, double uniform) {
        const double chance = reference.chance_of_one(qubit);
        const bool outcome = reference.measure(qubit, uniform);
        each([&](quantum::StateVector& state) {
            if (const std::optional<bool> known = state.known_value(qubit))
                return *known == outcome ? 0.0 : 1.0;
            const auto [zero, one] = state.weights(qubit);
            state.collapse(qubit, outcome);
            return std::abs(one / (zero + one) - chance);
        });
    }

    /// Compares the whole states, by the length of their difference.
    void check() {
        each([&](quantum::StateVector& state) {
            state.make_readable();
            std::vector<Complex> found;
            Complex overlap = 0;
            for (const Complex& expected : reference.amplitudes)
                overlap += std::conj(expected) * found.emplace_back(state.amplitude(found.size()));
            const Complex turn =
                has_exact_phase_ ? std::conj(state.global_phase) : overlap / std::abs(overlap);
            double sum = 0;
            for (std::size_t i = 0; i < found.size(); ++i)
                sum += std::norm(turn * reference.amplitudes[i] - found[i]);
            return std::sqrt(sum);
        });
    }

    /// Puts every qubit in superposition, in a random order.
    void spread() {
        for (const std::uint64_t qubit : some_qubits(qubits_))
            apply(textbook("Ry", 0.2 + 0.6 * uniform(), 0), {qubit});
    }

    /// Any gate of the table, or now and then a measurement.
    void apply_any_gate() {
        const Qubits qubits = some_qubits(3);
        if (random_() % 24 == 0) return measure(qubits[0], uniform());
        apply({&quantum::gates()[random_() % quantum::gates().size()],
               {qubits[0], qubits[1], qubits[2]},
               {angle(), angle()}});
    }

    /// What fusion treats specially, and matrices under up to three controls, as modifiers give them.
    void apply_any_pattern() {
        const Qubits qubits = some_qubits(4);
        const auto any = [&](std::initializer_list<const char*> names) {
            const Dense matrix = textbook(names.begin()[random_() % names.size()], angle(), angle());
            return combine(random_() % 2 == 0 ? 1 : std::polar(1.0, angle()), matrix, 0, matrix);
        };
        const auto first = [&](std::size_t count) { return Qubits(qubits.begin(), qubits.begin() + count); };
        switch (random_() % 4) {
            case 0: return apply(any({"PhasedX", "H", "Rz"}), first(1));
            case 1: return apply(any({"PhasedX", "X", "X", "Rz"}), first(2 + random_() % 3));
            case 2: return apply(any({"X", "Y", "Rz"}), first(2));
        }
        // A ladder of flips, something on any of its qubits, and the ladder back.
        const std::size_t rungs = 1 + random_() % 2;
        for (std::size_t i = 0; i < rungs; ++i) apply(any({"X", "X", "Y"}), {qubits[i], qubits[i + 1]});
        for (unsigned left = random_() % 3; left > 0; --left) {
            const std::size_t which = random_() % 3;
            apply(any({"Rz", "Rz", "Rz", "Ry"}),
                  random_() % 4 == 0 ? Qubits{qubits[which + 1], qubits[which]} : Qubits{qubits[which]});
        }
        for (std::size_t i = rungs; i-- > 0;) apply(any({"X", "X", "Y"}), {qubits[i], qubits[i + 1]});
    }

    double uniform() { return static_cast<double>(random_() >> 11) * 0x1p-53; }

    Qubits some_qubits(std::size_t count) {
        Qubits all(qubits_);
        std::iota(all.begin(), all.end(), 0);
        std::shuffle(all.begin(), all.end(), random_);
        all.resize(count);
        return all;
    }

    std::vector<quantum::StateVector> states;
    DenseState reference;

  private:
    /// Half are multiples of a right angle, which take the special paths.
    double angle() {
        return random_() % 2 == 0 ? 8 * uniform() - 4 : 0.5 * static_cast<double>(random_() % 16) - 4;
    }

    void each(const std::function<double(quantum::StateVector&)>& error) {
        for (std::size_t i = 0; i < states.size(); ++i) {
            const quantum::VectorSettings& settings = (*setups_)[i];
            CAPTURE(settings.device, settings.precision,
                    (settings.kernels != nullptr ? settings.kernels->name : ""));
            REQUIRE(error(states[i]) < (settings.precision == Precision::Double ? 1e-12 : 2e-5));
        }
    }

    const std::deque<quantum::VectorSettings>* setups_;
    unsigned qubits_;
    std::mt19937_64 random_;
    bool has_exact_phase_ = true;
};

}  // namespace hugrun::test
