// How a near-Clifford state is written into a state vector, for `auto` and for state outputs.

#include <algorithm>

#include "runtime/gates/gates.hpp"
#include "runtime/states/context.hpp"
#include "runtime/states/mps/trial.hpp"
#include "runtime/states/near_clifford/limits.hpp"
#include "runtime/states/near_clifford/near_clifford_state.hpp"
#include "runtime/states/vector/vector_state.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

/// Applies exp(-i pi/2 half_turns P) for a product P of physical Paulis.
void rotate_physical(StateVector& vector, const PauliString& paulis, double half_turns) {
    PauliString axis;
    for (const auto& [qubit, pauli] : paulis) {
        const std::optional<bool> value = pauli == Pauli::Z ? vector.known_value(qubit) : std::nullopt;
        if (!value) axis.emplace_back(qubit, pauli);
        if (value == true) half_turns = -half_turns;
    }
    if (axis.empty()) return;
    const Qubit last = axis.back().first;
    if (axis.size() == 1) return vector.apply(rotation_matrix(axis[0].second, half_turns), last);
    // Each Pauli is turned to Z, and a fan of CX gathers their parity on the last qubit.
    const auto turn_all = [&](double angle) {
        for (const auto& [qubit, pauli] : axis) {
            if (pauli == Pauli::X) vector.apply(rotation_matrix(Pauli::Y, -angle), qubit);
            if (pauli == Pauli::Y) vector.apply(rotation_matrix(Pauli::X, angle), qubit);
        }
    };
    const auto gather = [&] {
        for (const auto& [qubit, pauli] : axis) {
            if (qubit != last) vector.apply(matrix_of(Pauli::X), last, {&qubit, 1});
        }
    };
    turn_all(0.5);
    gather();
    vector.apply(rotation_matrix(Pauli::Z, half_turns), last);
    gather();
    turn_all(-0.5);
}

double angle_in(const auto& rotation, lanes::Lane lane) {
    return rotation.signs && contains(rotation.signs.data(), lane) ? -rotation.half_turns
                                                                   : rotation.half_turns;
}

/// Returns the virtual X and Z of each of these physical qubits in turn.
std::vector<VirtualPauli> rows_of(const Tableau& tableau, std::span<const Qubit> qubits) {
    std::vector<VirtualPauli> rows;
    for (const Qubit qubit : qubits) {
        for (const Pauli pauli : {Pauli::X, Pauli::Z}) rows.push_back(to_virtual(tableau, {{qubit, pauli}}));
    }
    return rows;
}

}  // namespace

void NearCliffordState::separate_lanes(Context& context) {
    // Splitting changes no state, so this one stays that of the active lanes.
    const lanes::Lanes& lanes = context.lanes;
    for (const Rotation& rotation : waiting_.rotations()) {
        if (rotation.signs) context.split_by(rotation.signs.data());
    }
    for (const Factor& factor : factors_) {
        if (!factor.strays || !context.split_by(factor.strays.data())) continue;
        const lanes::Block row = lanes.new_bits();
        for (;;) {
            // A split by one bit of the ids about halves their number.
            VectorId differing = 0;
            const VectorId first = factor.ids()[lanes.active.first()];
            lanes.active.for_each_lane([&](lanes::Lane lane) { differing |= factor.ids()[lane] ^ first; });
            if (differing == 0) break;
            std::fill(row.data() + lanes.active.begin, row.data() + lanes.active.end, 0);
            lanes.active.for_each_lane([&](lanes::Lane lane) {
                if ((factor.ids()[lane] & differing & -differing) != 0) toggle(row.data(), lane);
            });
            context.split_by(row.data());
        }
    }
}

/// The vector must know every value that this state knows, such as that of a qubit which has been freed. It
/// does not if a gate has put that qubit in superposition on the way.
bool NearCliffordState::history_keeps_known_values() const {
    return std::ranges::none_of(history_->gates, [&](const auto& gate) {
        if (const auto* clifford = std::get_if<History::CliffordGate>(&gate))
            return !clifford->matrix.is_diagonal() && known_value(clifford->target).has_value();
        return std::ranges::any_of(std::get<History::PhysicalRotation>(gate).axis, [&](const auto& factor) {
            return has_x(factor.second) && known_value(factor.first).has_value();
        });
    });
}

void NearCliffordState::write(StateVector& vector, Context& context) const {
    vector.require_room(superposed_count());
    const lanes::Lane lane = context.lanes.active.first();
    if (history_ && history_keeps_known_values()) {
        history_->start.write(vector);
        for (const auto& gate : history_->gates) {
            if (const auto* rotation = std::get_if<History::PhysicalRotation>(&gate)) {
                rotate_physical(vector, rotation->axis, angle_in(*rotation, lane));
            } else {
                const auto& [matrix, target, control] = std::get<History::CliffordGate>(gate);
                vector.apply(matrix, target, control ? std::span(&*control, 1) : std::span<const Qubit>());
            }
        }
        return;
    }
    NearCliffordState state = *this;
    state.fit(context.qubit_count);
    std::vector<Rotation> rotations = state.waiting_.take(waiting_.size());

    // Quarter turns make each active qubit a physical one, on which its vector can be written. The state gets
    // the inverse turns before the waiting rotations.
    std::vector<Rotation> turns;
    std::vector<Qubit> hosts;
    SmallVector amplitudes = {1};
    for (Qubit next = 0; const Factor& factor : factors_) {
        for (const std::size_t end = hosts.size() + factor.qubits.size(); hosts.size() < end; ++next) {
            if (!known_value(next)) hosts.push_back(next);
        }
        for (const BasisChange& turn : turns_to_plain(
                 rows_of(state.tableau, std::span(hosts).last(factor.qubits.size())), factor.qubits)) {
            turn.apply(state.tableau);
            for (Rotation& rotation : rotations) turn.apply(rotation.axis);
            turns.push_back({turn.axis(), -0.5});
        }
        amplitudes = tensor_product(amplitudes, pool_->vector(factor.at(lane)));
    }
    vector.assign(hosts, amplitudes);
    state.tableau.write(vector);
    rotations.insert(rotations.begin(), turns.begin(), turns.end());
    for (const Rotation& rotation : rotations) {
        const PauliString axis = to_physical(state.tableau, rotation.axis);
        const bool is_negated = to_virtual(state.tableau, axis) != rotation.axis;
        rotate_physical(vector, axis, (is_negated ? -1 : 1) * angle_in(rotation, lane));
    }
}

/// Only the virtual qubits that the shown ones act on are written out, so the program may have any width. The
/// vector's other qubits then stand for whatever the shown ones are entangled with.
void NearCliffordState::inspect(std::span<const Qubit> qubits, const PauliString& frame,
                                const Inspector& look, Context& context) {
    constexpr std::size_t kCheapToWrite = 16;
    if (superposed_count() <= std::max(kCheapToWrite, qubits.size() + 2))
        return State::inspect(qubits, frame, look, context);

    const lanes::Lane lane = context.lanes.active.first();
    NearCliffordState state = *this;
    state.fit(context.qubit_count);
    std::vector<VirtualPauli> rows = rows_of(state.tableau, qubits);
    std::vector<Rotation> rotations = state.waiting_.take(state.waiting_.move_due_to_front(rows));
    std::vector<std::size_t> dormant =
        activate(rotations, state.active_,
                 [&](std::span<Rotation> /*rest*/, std::size_t /*qubit*/, const BasisChange& change) {
                     for (VirtualPauli& row : rows) change.apply(row);
                     return true;
                 });
    for (const VirtualPauli& row : rows) {
        const std::optional<std::size_t> qubit = row.first_x_outside(state.active_);
        if (!qubit) continue;
        const BasisChange change = BasisChange::isolating(row, *qubit);
        for (VirtualPauli& each : rows) change.apply(each);
        toggle(state.active_.data(), *qubit);
        dormant.push_back(*qubit);
    }
    for (VirtualPauli& row : rows) row.drop_z_outside(state.active_);

    const auto is_touched = [&](const Factor& factor) {
        const auto touches = [&](const VirtualPauli& pauli) {
            return part_on(pauli, factor.qubits) != SmallPauli();
        };
        return std::ranges::any_of(rows, touches) || std::ranges::any_of(rotations, touches, &Rotation::axis);
    };
    std::vector<std::size_t> involved;
    SmallVector amplitudes = {1};
    for (const Factor& factor : factors_) {
        if (!is_touched(factor)) continue;
        involved.insert(involved.end(), factor.qubits.begin(), factor.qubits.end());
        require_room(involved.size());
        amplitudes = tensor_product(amplitudes, pool_->vector(factor.at(lane)));
    }
    involved.insert(involved.end(), dormant.begin(), dormant.end());
    require_room(involved.size());
    context.kept<mps::Trial>().offer(1, context.lanes.size(), involved.size(), rotations.size());
    amplitudes.resize(std::size_t{1} << involved.size());
    for (const BasisChange& turn : turns_to_plain(std::move(rows), involved))
        rotations.push_back({turn.axis(), -0.5});
    for (const Rotation& rotation : rotations) {
        const auto [axis, half_turns] = rotation_on(rotation.axis, angle_in(rotation, lane), involved);
        if (axis != SmallPauli())
            near_clifford::rotate(amplitudes, axis, phase(half_turns / 2), context.threads);
    }

    std::vector<Qubit> hosts(qubits.begin(), qubits.end());
    for (Qubit spare = 0; hosts.size() < involved.size(); ++spare) {
        if (std::ranges::find(qubits, spare) == qubits.end()) hosts.push_back(spare);
    }
    StateVector vector = new_vector(context);
    vector.assign(hosts, amplitudes);
    show(vector, frame, look);
}

}  // namespace hugrun::quantum::near_clifford
