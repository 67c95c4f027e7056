#include "runtime/states/context.hpp"

namespace hugrun::quantum {

void Context::copy_state() {
    host.before_copy(state->copy_bytes());
    state = state->copy();
}

bool Context::split_by(const Word* row) {
    lanes::Mask ones = lanes.where(lanes.active, {row});
    if (ones.empty()) return false;
    lanes::Mask zeros = lanes.without(lanes.active, ones);
    if (zeros.empty()) return true;
    const bool keeps_ones = ones.count() <= zeros.count();
    host.set_aside(std::move(keeps_ones ? zeros : ones));
    return keeps_ones;
}

Matrix Context::seen_through_frames(const MatrixGate& gate) {
    Matrix matrix = gate.matrix;
    if (split_by(frames.x(gate.target))) matrix = {matrix.m11, matrix.m10, matrix.m01, matrix.m00};
    if (!matrix.is_diagonal() && split_by(frames.z(gate.target)))
        matrix = {matrix.m00, -matrix.m01, -matrix.m10, matrix.m11};
    // An X on a control moves from the frames into the common state.
    for (const Qubit control : gate.controls) {
        if (!split_by(frames.x(control))) continue;
        static_cast<MatrixState&>(*state).apply_clifford({matrix_of(Pauli::X), control}, *this);
        frames.flip(control, Pauli::X, lanes.active);
    }
    return matrix;
}

}  // namespace hugrun::quantum
