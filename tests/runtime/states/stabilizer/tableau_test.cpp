// Tableaus whose rows take one word, a few and many. The suite over all states checks small ones against
// vectors.

#include "runtime/states/stabilizer/tableau.hpp"

#include <random>

#include "tests/runtime/programs.hpp"

namespace hugrun::quantum {
namespace {

constexpr Clifford kH = {Pauli::Z, false, Pauli::X, false};
constexpr Clifford kS = {Pauli::Y, true, Pauli::Z, false};

void scramble(Tableau& tableau, Qubit qubits, Word seed) {
    std::mt19937_64 random(seed);
    for (Qubit i = 0; i < 3 * qubits; ++i) {
        const Qubit qubit = random() % qubits;
        tableau.apply(random() % 2 == 0 ? kH : kS, qubit);
        tableau.apply(Pauli::X, qubit, (qubit + 1 + random() % (qubits - 1)) % qubits);
    }
}

void apply_paulis(Tableau& tableau, const PauliString& paulis) {
    for (const auto& [qubit, pauli] : paulis)
        tableau.apply(Clifford{Pauli::X, has_z(pauli), Pauli::Z, has_x(pauli)}, qubit);
}

TEST_CASE("two tableaus of states that differ by a Pauli give that Pauli, and others give none") {
    const Qubit qubits = GENERATE(5, 100, 330);
    const Qubit spare = GENERATE(0, 70);
    CAPTURE(qubits, spare);
    Tableau first;
    Tableau second;
    second.grow(qubits + spare);
    // These gates leave the first state as it is, but give it other generators.
    for (Qubit qubit = 1; qubit < qubits; ++qubit) {
        second.apply(Pauli::X, qubit / 2, qubit);
        second.apply(kS, qubit);
    }
    scramble(first, qubits, 1);
    scramble(second, qubits, 1);
    apply_paulis(second, {{0, Pauli::Y}, {qubits / 2, Pauli::Z}, {qubits - 1, Pauli::X}});
    const std::optional<PauliString> difference = first.pauli_to(second);
    REQUIRE(difference);
    apply_paulis(first, *difference);
    for (Qubit index = 0; index < qubits; ++index) {
        const auto [paulis, is_negative] = second.generator(index);
        REQUIRE(first.expectation(paulis) == (is_negative ? -1 : 1));
    }
    second.apply(kH, qubits + spare);
    CHECK(!first.pauli_to(second));
}

TEST_CASE("a collapse keeps the stabilizers that commute with the measurement") {
    const Qubit qubits = GENERATE(5, 100, 330);
    Tableau tableau;
    scramble(tableau, qubits, 2);
    for (Qubit measured = 0; measured < qubits; measured += 1 + qubits / 8) {
        if (tableau.known_value(measured)) continue;
        const Tableau before = tableau;
        CHECK(before.expectation(tableau.collapse(measured)) != 0);
        CHECK(tableau.known_value(measured) == false);
        const auto flips_it = [&](const auto& term) { return term.first == measured && has_x(term.second); };
        std::size_t wrong = 0;
        for (Qubit index = 0; index < qubits; ++index) {
            const auto [paulis, is_negative] = before.generator(index);
            const double expected = std::ranges::any_of(paulis, flips_it) ? 0 : is_negative ? -1 : 1;
            wrong += tableau.expectation(paulis) != expected ? 1 : 0;
        }
        CHECK(wrong == 0);
    }
}

}  // namespace
}  // namespace hugrun::quantum
