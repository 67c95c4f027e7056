#include "runtime/gates/controlled_gates.hpp"

#include "runtime/states/vector/state_vector.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

using namespace quantum;

constexpr Qubit kQubits = 8;

void apply(StateVector& state, const Operation& operation, const std::vector<Qubit>& controls) {
    Factors factors;
    factorise(operation, factors);
    for (const Factor& factor : factors) {
        std::vector<Qubit> all = controls;
        all.insert(all.end(), operation.qubits.begin(), operation.qubits.begin() + factor.controls);
        state.apply(factor.matrix, operation.qubits[factor.target], all);
    }
}

StateVector generic_state(const VectorSettings& settings) {
    StateVector state(settings);
    state.grow(kQubits);
    for (Qubit qubit = 0; qubit < kQubits; ++qubit) {
        const auto number = static_cast<double>(qubit);
        apply(state, {&gate_of(GateId::PhasedX), {qubit}, {0.6 + 0.03 * number, 0.17 * number}}, {});
    }
    return state;
}

double overlap(StateVector& a, StateVector& b) {
    a.make_readable();
    b.make_readable();
    std::complex<double> sum = 0;
    for (std::uint64_t i = 0; i < 1U << kQubits; ++i) sum += std::conj(a.amplitude(i)) * b.amplitude(i);
    return std::abs(sum);
}

TEST_CASE("the plain gates of every controlled gate, and of a controlled phase, multiply to it") {
    const VectorSettings settings;
    std::vector<Qubit> controls;
    for (Qubit control = 3; control < kQubits; ++control) {
        controls.push_back(control);
        for (std::size_t index = 0; index <= gates().size(); ++index) {
            const Operation operation{
                index < gates().size() ? &gates()[index] : nullptr, {2, 0, 1}, {0.3, 0.7}};
            CAPTURE(index, controls.size());
            StateVector whole = generic_state(settings);
            if (operation.gate != nullptr) {
                apply(whole, operation, controls);
            } else {
                whole.apply({1, 0, 0, phase(0.3)}, controls[0], std::span(controls).subspan(1));
            }
            StateVector in_parts = generic_state(settings);
            for (const Operation& part : without_controls(operation, controls, control % 2 == 0))
                apply(in_parts, part, {});
            CHECK(overlap(whole, in_parts) > 1 - 1e-12);
        }
    }
}

}  // namespace
}  // namespace hugrun::test
