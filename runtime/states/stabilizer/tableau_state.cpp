#include "runtime/states/stabilizer/tableau_state.hpp"

#include "runtime/states/context.hpp"

namespace hugrun::quantum {

void TableauState::apply_clifford(const MatrixGate& gate, Context& context) {
    // The gate is known to be Clifford, so this need only tell the Clifford gates apart.
    constexpr double kTolerance = 0.5;
    auto& state = context.own<TableauState>();
    if (state.notes_cliffords) state.note_clifford(gate);
    Tableau& own = state.tableau;
    if (gate.controls.empty()) return own.apply(as_clifford(gate.matrix, kTolerance).value(), gate.target);
    own.apply(as_controlled_pauli(gate.matrix, kTolerance).value(), gate.controls[0], gate.target);
}

}  // namespace hugrun::quantum
