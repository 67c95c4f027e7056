// Sums of Paulis, as `--expect` takes them. A sum that is accepted must be the same once it has been written
// out and read again.

#include <algorithm>

#include "extension/fail.hpp"
#include "fuzz/exercise.hpp"
#include "runtime/gates/pauli_sums.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace hugrun;
    constexpr quantum::Qubit kQubits = 70;
    quantum::PauliSum sum;
    try {
        sum = quantum::read_pauli_sum(fuzz::as_text(data, size), kQubits);
    } catch (const Error&) {
        return 0;
    }
    std::string written = "0";
    for (const auto& [coefficient, paulis] : sum) {
        written += fmt::format(" + {}", coefficient);
        for (const auto& [qubit, pauli] : paulis) written += fmt::format("*{}{}", letter_of(pauli), qubit);
    }
    const auto are_equal = [](const auto& a, const auto& b) {
        return a.coefficient == b.coefficient && a.paulis == b.paulis;
    };
    if (!std::ranges::equal(sum, quantum::read_pauli_sum(written, kQubits), are_equal))
        fuzz::found("a sum changed when it was read again", written);
    return 0;
}
