#include "runtime/states/counting_state.hpp"

#include <algorithm>

#include "runtime/states/context.hpp"
#include "runtime/states/outcome_draw.hpp"

namespace hugrun::quantum {

void CountingState::apply_clifford(const MatrixGate& gate, Context& context) {
    const auto is_known_as = [&](bool value) {
        return [&, value](Qubit qubit) { return known_value(qubit) == value; };
    };
    if (gate.matrix.is_diagonal() || !known_value(gate.target) ||
        std::ranges::any_of(gate.controls, is_known_as(false)))
        return;
    CountingState& own = context.own<CountingState>();
    own.values_.resize(context.qubit_count, false);
    std::optional<bool>& value = own.values_[gate.target];
    if (gate.matrix.is_antidiagonal() && std::ranges::all_of(gate.controls, is_known_as(true))) {
        value = !*value;
    } else {
        value.reset();
        *most_superposed_ = std::max(*most_superposed_, ++own.superposed_);
    }
}

bool CountingState::apply(const MatrixGate& gate, Context& context) {
    const Matrix matrix = context.seen_through_frames(gate);
    static_cast<CountingState&>(*context.state).apply_clifford({matrix, gate.target, gate.controls}, context);
    return true;
}

bool CountingState::measure(Qubit qubit, OutcomeDraw& draw, Context& context) {
    CountingState& own = context.own<CountingState>();
    own.values_[qubit] = false;
    --own.superposed_;
    context.frames.flip(qubit, Pauli::X, draw.ones(0.5, context.lanes.active));
    return true;
}

}  // namespace hugrun::quantum
