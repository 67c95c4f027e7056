#include "runtime/quantum/selene_phase.hpp"

#include "runtime/gates/native_gates.hpp"
#include "runtime/states/vector/state_vector.hpp"

namespace hugrun::quantum {
namespace {

/// Returns the state that the operations make of |000>.
std::array<std::complex<double>, 8> first_column(std::span<const Operation> operations) {
    const VectorSettings settings;
    StateVector state(settings);
    state.grow(3);
    Factors factors;
    for (const Operation& operation : operations) {
        factorise(operation, factors);
        for (const Factor& factor : factors)
            state.apply(factor.matrix, operation.qubits[factor.target],
                        std::span(operation.qubits).first(factor.controls));
    }
    std::array<std::complex<double>, 8> column;
    for (std::size_t i = 0; i < column.size(); ++i) column[i] = state.global_phase * state.amplitude(i);
    return column;
}

/// Returns each gate's factor if RZZ is exp(-i theta ZZ / 2). No such factor depends on the gate's angles.
std::vector<std::complex<double>> native_phases(Platform platform) {
    std::vector<std::complex<double>> phases;
    for (const Gate& gate : gates()) {
        const Operation operation{&gate, {0, 1, 2}};
        const auto own = first_column({&operation, 1});
        const auto native = first_column(native_gates(operation, platform));
        std::complex<double> overlap = 0;
        for (std::size_t i = 0; i < own.size(); ++i) overlap += std::conj(own[i]) * native[i];
        phases.push_back(overlap / std::abs(overlap));
    }
    return phases;
}

}  // namespace

std::complex<double> selene_phase(const Operation& operation, Platform platform) {
    static const std::vector<std::complex<double>> phases[] = {native_phases(Platform::Helios),
                                                               native_phases(Platform::Sol)};
    double half_turns = 0;
    for (const Operation& native : native_gates(operation, platform))
        if (native.gate->id == GateId::ZZPhase) half_turns += native.angles[0] / 2;
    return phases[platform == Platform::Sol ? 1 : 0][index_of(*operation.gate)] * phase(half_turns);
}

}  // namespace hugrun::quantum
