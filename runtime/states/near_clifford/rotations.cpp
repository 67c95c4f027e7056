// How a near-Clifford state turns gates into rotations about Paulis, which then wait.

#include <algorithm>
#include <numbers>

#include "runtime/gates/controlled_gates.hpp"
#include "runtime/lanes/kernels.hpp"
#include "runtime/states/context.hpp"
#include "runtime/states/mps/trial.hpp"
#include "runtime/states/near_clifford/limits.hpp"
#include "runtime/states/near_clifford/near_clifford_state.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

using Complex = std::complex<double>;

/// This is what rounding leaves of an angle in radians, or of an entry of a matrix.
constexpr double kRounding = 1e-13;
/// A gate takes twice as many rotations with each control, so one with more is first broken up.
constexpr std::size_t kMostControls = 6;

double half_turns_of(Complex value) { return std::arg(value) / std::numbers::pi; }

/// A matrix as exp(i pi phase) exp(-i pi/2 half_turns n.P), for a unit vector n of the Paulis X, Y and Z.
struct AxisAndAngle {
    explicit AxisAndAngle(const Matrix& m) : phase(half_turns_of(m.m00 * m.m11 - m.m01 * m.m10) / 2) {
        Complex factor = std::conj(quantum::phase(phase));
        if ((m.m00 * factor).real() < -kRounding) {
            phase += 1;
            factor = -factor;
        }
        x = -(m.m10 * factor).imag();
        y = (m.m10 * factor).real();
        z = -(m.m00 * factor).imag();
        half_turns = 2 * half_turns_of({(m.m00 * factor).real(), std::hypot(x, y, z)});
    }

    double phase;
    double half_turns;
    /// The axis, times the sine of half the angle.
    double x, y, z;
};

}  // namespace

bool NearCliffordState::apply(const MatrixGate& gate, Context& context) {
    if (gate.controls.size() > kMostControls) {
        const auto is_unknown = [&](Qubit qubit) { return !known_value(qubit); };
        const std::size_t unknown = std::ranges::count_if(gate.controls, is_unknown);
        if (unknown > kMostControls &&
            is_dense_cheaper(std::max(unknown, kSmallFactor) + 1, superposed_count(), context))
            return false;
    }
    if (waiting_.size() + active_count() >= std::max(next_review_, kSmallFactor + 1) && !review(context))
        return false;
    own(context).run(gate, context);
    return true;
}

bool NearCliffordState::review(Context& context) {
    // The dense vector is chosen early, while the rotations are still local on the physical qubits. And a
    // long list of rotations on a few qubits gains nothing by waiting.
    constexpr std::size_t kLongList = 512;
    constexpr std::size_t kCheapDense = 16;
    NearCliffordState* self = &own(context);
    const std::size_t count = self->waiting_.size();
    const std::size_t magic = context.qubit_count <= kSmallFactor
                                  ? context.qubit_count
                                  : largest_factor(self->waiting_.rotations(), self->active_, self->factors_);
    if (magic <= kSmallFactor) {
        if (count >= kLongList) self->flush(count, context);
    } else if (const std::size_t superposed = self->superposed_count();
               is_dense_cheaper(magic, superposed, context)) {
        if (superposed <= kCheapDense || !may_cancel(self->waiting_.rotations()) ||
            apply_in_small_batches(count, kSmallFactor, context) > 0)
            return false;
        self = &own(context);
    } else if (count > 0) {
        context.kept<mps::Trial>().offer_early(context.lanes, superposed, magic, count,
                                               self->waiting_.rotations().back().half_turns);
    }
    const std::size_t size = self->waiting_.size() + self->active_count();
    self->next_review_ = size + std::max<std::size_t>(2, size < kLongList ? size / 4 : size);
    return true;
}

bool NearCliffordState::run_if_clifford(const MatrixGate& gate, Context& context) {
    const AsClifford clifford = classify(gate.matrix, gate.controls.size(), kRounding);
    if (!clifford) return false;
    apply_clifford(gate, clifford);
    context.conjugate_frames(gate, clifford);
    return true;
}

void NearCliffordState::run(const MatrixGate& gate, Context& context) {
    // A control whose value each lane knows is classical.
    const lanes::Lanes& lanes = context.lanes;
    std::vector<Qubit> controls;
    lanes::Mask enabled = lanes.active;
    bool are_all_known = true;
    for (const Qubit control : gate.controls) {
        const std::optional<bool> value = known_value(control);
        are_all_known = are_all_known && value;
        if (value) {
            const lanes::BitRow is_one{context.frames.x(control), ~Word{0}, lanes::spread(*value)};
            enabled = lanes.where(enabled, is_one);
            if (enabled.empty()) return;
            if (lanes::kernels::is_clear(lanes.active, ~is_one)) continue;
        }
        controls.push_back(control);
    }
    if (const auto single = are_all_known ? as_clifford(gate.matrix, kRounding) : std::nullopt;
        single && single->is_pauli())
        return context.frames.flip(gate.target, single->pauli(), enabled);
    if (run_if_clifford({gate.matrix, gate.target, controls}, context)) return;
    controls.empty() ? run_single(gate.matrix, gate.target, context)
                     : run_controlled(gate.matrix, gate.target, controls, context);
}

void NearCliffordState::run_single(const Matrix& matrix, Qubit target, Context& context) {
    const auto& [a, b, c, d] = matrix;
    const auto turn = [&](Pauli pauli, double half_turns) { rotate({{target, pauli}}, half_turns, context); };
    if (matrix.is_diagonal()) return turn(Pauli::Z, half_turns_of(d * std::conj(a)));
    if (a == d && b == c) return turn(Pauli::X, half_turns_of((a - b) * std::conj(a + b)));
    // Euler's angles. Each is taken from entries that are large enough to have a meaningful phase.
    const double last = a == 0.0 ? 0 : half_turns_of(c * std::conj(a));
    const double first = std::abs(a) > std::abs(c) ? half_turns_of(d * std::conj(a)) - last
                                                   : last - half_turns_of(-c * std::conj(b));
    turn(Pauli::Z, first);
    turn(Pauli::Y, 2 * half_turns_of({std::abs(a), std::abs(c)}));
    turn(Pauli::Z, last);
}

void NearCliffordState::run_controlled(const Matrix& matrix, Qubit target, std::span<const Qubit> controls,
                                       Context& context) {
    // The axis is turned to Z, which makes the gate diagonal.
    const AxisAndAngle form(matrix);
    const bool is_along_z = std::hypot(form.x, form.y) < kRounding;
    const double longitude = is_along_z ? 0 : half_turns_of({form.x, form.y});
    const double latitude = is_along_z ? 0 : half_turns_of({form.z, std::hypot(form.x, form.y)});
    const double half_turns = is_along_z && form.z < 0 ? -form.half_turns : form.half_turns;
    rotate({{target, Pauli::Z}}, -longitude, context);
    rotate({{target, Pauli::Y}}, -latitude, context);

    if (controls.size() <= kMostControls) {
        // The projector onto 1 in every control is a sum over the subsets of the controls.
        for (Word subset = 0; subset < Word{1} << controls.size(); ++subset) {
            const double weight =
                std::ldexp(std::popcount(subset) % 2 == 0 ? 1 : -1, -static_cast<int>(controls.size()));
            PauliString axis;
            for (std::size_t i = 0; i < controls.size(); ++i) {
                if ((subset >> i & 1) != 0) axis.emplace_back(controls[i], Pauli::Z);
            }
            if (subset != 0) rotate(axis, -2 * form.phase * weight, context);
            axis.emplace_back(target, Pauli::Z);
            rotate(axis, half_turns * weight, context);
        }
    } else {
        for (const Operation& whole : {Operation{&gate_of(GateId::Rz), {target}, {half_turns}},
                                       Operation{nullptr, {}, {form.phase}}}) {
            if (whole.angles[0] == 0) continue;
            for (const auto& [gate, qubits, angles] : without_controls(whole, controls, false)) {
                const std::span own = std::span(qubits).first(gate->qubits);
                run({gate->matrix(angles.data()), own.back(), own.first(own.size() - 1)}, context);
            }
        }
    }
    rotate({{target, Pauli::Y}}, latitude, context);
    rotate({{target, Pauli::Z}}, longitude, context);
}

void NearCliffordState::rotate(const PauliString& axis, double half_turns, Context& context) {
    half_turns = tidy_angle(half_turns);
    if (half_turns == 0) return;
    const bool is_clifford = is_clifford_angle(half_turns);
    if (is_clifford && axis.size() == 1) {
        run_if_clifford({rotation_matrix(axis[0].second, half_turns), axis[0].first}, context);
        return;
    }
    Rotation rotation{to_virtual(tableau, axis), half_turns, context.lanes.new_bits()};
    context.frames.find_anticommuting(axis, rotation.signs.data());
    if (lanes::kernels::is_clear(context.lanes.active, {rotation.signs.data()})) rotation.signs.reset();
    if (history_) note(History::PhysicalRotation{axis, half_turns, rotation.signs});
    if (is_clifford) return absorb_clifford(rotation, context);
    if (const std::optional<Rotation> sum = waiting_.add(std::move(rotation), active_, context.lanes))
        absorb_clifford(*sum, context);
}

/// The rotation comes after all that wait, so it becomes part of the tableau without changing their axes.
void NearCliffordState::absorb_clifford(const Rotation& rotation, Context& context) {
    const lanes::Lanes& lanes = context.lanes;
    if (rotation.half_turns == 0) return;
    // The history knows nothing of Paulis that go into the frames.
    if (rotation.signs || std::abs(rotation.half_turns) == 1) forget_history();
    if (std::abs(rotation.half_turns) == 1)
        return context.frames.flip(to_physical(tableau, rotation.axis), lanes.active);
    // A quarter turn the other way differs by the axis.
    if (rotation.signs)
        context.frames.flip(to_physical(tableau, rotation.axis),
                            lanes.where(lanes.active, {rotation.signs.data()}));
    VirtualPauli axis = rotation.axis;
    axis.phase += rotation.half_turns < 0 ? 2 : 0;
    BasisChange::quarter_turn(std::move(axis)).apply(tableau);
}

}  // namespace hugrun::quantum::near_clifford
