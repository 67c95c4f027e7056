#include "runtime/states/stabilizer/stabilizer_state.hpp"

#include "runtime/lanes/kernels.hpp"
#include "runtime/states/context.hpp"
#include "runtime/states/outcome_draw.hpp"

namespace hugrun::quantum {

lanes::Mask lanes_to_correct(Qubit qubit, OutcomeDraw& draw, Context& context) {
    const lanes::Mask& active = context.lanes.active;
    const lanes::Mask ones = draw.ones(0.5, active);
    const lanes::Block differs = context.lanes.new_bits();
    lanes::kernels::copy(active, {context.frames.x(qubit)}, differs.data());
    lanes::kernels::flip(ones, differs.data());
    return context.lanes.where(active, {differs.data()});
}

bool StabilizerState::measure(Qubit qubit, OutcomeDraw& draw, Context& context) {
    const lanes::Mask corrected = lanes_to_correct(qubit, draw, context);
    context.frames.flip(context.own<StabilizerState>().tableau.collapse(qubit), corrected);
    return true;
}

std::optional<std::vector<lanes::Cell>> StabilizerState::expectations(std::span<const PauliString> paulis,
                                                                      Context& context) {
    tableau.grow(context.qubit_count);
    std::vector<lanes::Cell> values;
    for (const PauliString& pauli : paulis) values.push_back({from_real(tableau.expectation(pauli))});
    return values;
}

bool StabilizerState::merge(MergingSide active, MergingSide other, Context& context) {
    const std::optional<PauliString> difference =
        static_cast<StabilizerState&>(*active.state)
            .tableau.pauli_to(static_cast<StabilizerState&>(*other.state).tableau);
    if (difference) context.frames.flip(*difference, other.lanes);
    return difference.has_value();
}

}  // namespace hugrun::quantum
