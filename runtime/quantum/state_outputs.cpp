// What the processor shows of a state: amplitudes, stabilizers and expectation values.

#include "extension/fail.hpp"
#include "runtime/quantum/processor.hpp"
#include "runtime/states/stabilizer/deviations.hpp"
#include "runtime/states/stabilizer/tableau_state.hpp"

namespace hugrun::quantum {

void Processor::require_showable() const {
    if (side_.modifiers.is_modified())
        fail(Code::Unsupported, "a state cannot be output under a control or a dagger");
    if (options_.simulator == Simulator::Coinflip)
        fail(Code::Unsupported, "the coinflip simulator has no state to output");
}

std::vector<std::string> Processor::stabilizers(Qubit count) {
    require_showable();
    std::vector<std::string> generators;
    for (Qubit index = 0; index < count; ++index) {
        auto [paulis, is_negative] = static_cast<TableauState&>(*side_.state).tableau.generator(index);
        std::string& text = generators.emplace_back(count + 1, '_');
        for (const auto& [qubit, pauli] : paulis) {
            text[qubit + 1] = letter_of(pauli);
            if (qubit >= qubit_count()) continue;
            // The shot's frame turns the sign where it anticommutes.
            is_negative ^= has_z(pauli) && (*frames().x(qubit) & 1) != 0;
            is_negative ^= has_x(pauli) && (*frames().z(qubit) & 1) != 0;
        }
        text[0] = is_negative ? '-' : '+';
    }
    return generators;
}

void Processor::inspect(std::span<const Qubit> qubits, const State::Inspector& look) {
    require_showable();
    if (deviations_) deviations_->separate();
    side_.state->separate_lanes(context_);
    PauliString frame;
    for (const Qubit qubit : qubits) {
        const bool x = context_.split_by(frames().x(qubit));
        if (const Pauli pauli = pauli_of(x, context_.split_by(frames().z(qubit))); pauli != Pauli::I)
            frame.emplace_back(qubit, pauli);
    }
    side_.state->inspect(qubits, frame, look, context_);
}

lanes::Cell Processor::expectation(const PauliSum& sum) {
    require_showable();
    if (deviations_) deviations_->separate();
    std::vector<PauliString> paulis;
    std::vector<double> coefficients;
    for (const PauliTerm& term : sum) {
        PauliString& kept = paulis.emplace_back();
        double& coefficient = coefficients.emplace_back(term.coefficient);
        for (const auto& [qubit, pauli] : term.paulis) {
            // A leaked qubit is only hidden in the state. It counts as its mean reading, in any basis.
            if (faults_.has_leakage() && context_.split_by(frames().leaked(qubit))) {
                coefficient *= 1 - 2 * faults_.model().leaked_reads_one;
            } else {
                kept.emplace_back(qubit, pauli);
            }
        }
    }
    std::optional<std::vector<lanes::Cell>> values;
    while (!(values = side_.state->expectations(paulis, context_))) change_simulator();

    const lanes::Mask& active = lanes_.active;
    const lanes::Block is_negated = lanes_.new_bits();
    std::vector<double> totals(lanes_.size());
    for (std::size_t i = 0; i < sum.size(); ++i) {
        const lanes::Cell& value = (*values)[i];
        if (value.is_same({0})) continue;
        frames().find_anticommuting(paulis[i], is_negated.data());
        active.for_each_lane([&](lanes::Lane lane) {
            const double term = coefficients[i] * as_real(value.at(lane));
            totals[lane] += (is_negated.data()[lane / 64] >> lane % 64 & 1) != 0 ? -term : term;
        });
    }
    return lanes_.for_each_lane([&](lanes::Lane lane) { return from_real(totals[lane]); });
}

}  // namespace hugrun::quantum
