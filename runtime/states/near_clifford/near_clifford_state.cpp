#include "runtime/states/near_clifford/near_clifford_state.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/gates/gates.hpp"
#include "runtime/states/context.hpp"
#include "runtime/states/vector/vector_state.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

/// States keep the pool alive, since they may outlive the context.
struct ThreadPool {
    explicit ThreadPool(Context& context) : pool(std::make_shared<VectorPool>(context)) {
        // A run that insists on a GPU fails without one, whether or not its state comes to need it.
        if (context.options.device == Device::Cuda) new_vector(context);
    }

    std::shared_ptr<VectorPool> pool;
};

}  // namespace

Matrix rotation_matrix(Pauli axis, double half_turns) {
    return gate_of(axis == Pauli::X   ? GateId::Rx
                   : axis == Pauli::Y ? GateId::Ry
                                      : GateId::Rz)
        .matrix(&half_turns);
}

SmallPauli part_on(const VirtualPauli& pauli, std::span<const std::size_t> qubits) {
    SmallPauli part;
    for (std::size_t i = 0; i < qubits.size(); ++i) {
        part.x |= static_cast<Word>(contains(pauli.xs(), qubits[i])) << i;
        part.z |= static_cast<Word>(contains(pauli.zs(), qubits[i])) << i;
    }
    return part;
}

Step::Rotation rotation_on(const VirtualPauli& axis, double half_turns, std::span<const std::size_t> qubits) {
    return {part_on(axis, qubits), axis.is_negative() ? -half_turns : half_turns};
}

NearCliffordState::NearCliffordState(Context& context)
    : TableauState(Simulator::NearClifford), pool_(context.kept<ThreadPool>().pool) {
    pool_->hold(factors_);
}

NearCliffordState::NearCliffordState(const NearCliffordState& other)
    : TableauState(other),
      pool_(other.pool_),
      active_(other.active_),
      factors_(other.factors_),
      waiting_(other.waiting_),
      next_review_(other.next_review_) {
    notes_cliffords_ = false;
    pool_->hold(factors_);
}

std::shared_ptr<State> NearCliffordState::make(Context& context) {
    return std::make_shared<NearCliffordState>(context);
}

std::shared_ptr<State> NearCliffordState::take_over(Context& context) {
    std::shared_ptr<State> state = context.state;
    NearCliffordState& taken = own(state, context);
    // A wider state seldom goes over to the state vector, and its tableau is too large to copy for nothing.
    constexpr std::size_t kMostQubitsWithHistory = 64;
    taken.notes_cliffords_ = context.qubit_count <= kMostQubitsWithHistory;
    if (taken.notes_cliffords_) taken.history_ = std::make_unique<History>(History{taken.tableau});
    return state;
}

void NearCliffordState::note(decltype(History::gates)::value_type gate) {
    constexpr std::size_t kMostGates = 2048;
    history_->gates.push_back(std::move(gate));
    if (history_->gates.size() > kMostGates) forget_history();
}

void NearCliffordState::note_clifford(const MatrixGate& gate) {
    note(History::CliffordGate{gate.matrix, gate.target,
                               gate.controls.empty() ? std::nullopt : std::optional(gate.controls[0])});
}

void NearCliffordState::forget_history() {
    history_.reset();
    notes_cliffords_ = false;
}

NearCliffordState& NearCliffordState::own(std::shared_ptr<State>& state, Context& context) {
    if (state->kind() != Simulator::NearClifford) {
        const auto made = std::make_shared<NearCliffordState>(context);
        made->tableau = static_cast<const TableauState&>(*state).tableau;
        state = made;
    } else if (state.use_count() > 1) {
        state = state->copy();
    }
    auto& owned = static_cast<NearCliffordState&>(*state);
    owned.fit(context.qubit_count);
    return owned;
}

NearCliffordState& NearCliffordState::own(Context& context) {
    auto& owned = context.own<NearCliffordState>();
    owned.fit(context.qubit_count);
    return owned;
}

void NearCliffordState::fit(std::size_t qubits) {
    tableau.grow(qubits);
    if (active_.size() == tableau.words()) return;
    active_.resize(tableau.words());
    waiting_.widen(tableau.words());
}

std::size_t NearCliffordState::copy_bytes() const {
    return tableau.bytes() + waiting_.size() * (sizeof(Rotation) + 2 * tableau.words() * sizeof(Word));
}

void NearCliffordState::change_basis(const BasisChange& change) {
    forget_history();
    change.apply(tableau);
    waiting_.change_basis(change);
}

void NearCliffordState::move_to_frames(const VirtualPauli& pauli, const lanes::Mask& mask, Context& context) {
    if (mask.empty()) return;
    waiting_.pass(pauli, mask, context.lanes);
    context.frames.flip(to_physical(tableau, pauli), mask);
}

std::optional<bool> NearCliffordState::known_value(Qubit qubit) const {
    const std::optional<bool> value = tableau.known_value(qubit);
    if (!value || qubit >= tableau.qubit_count()) return value;
    // The qubit's Z is a product of virtual Z. Those must be dormant, and no rotation may flip their parity.
    const Word* const zs = tableau.row(2 * qubit + 1) + tableau.words();
    for (std::size_t i = 0; i < active_.size(); ++i) {
        if ((zs[i] & active_[i]) != 0) return std::nullopt;
    }
    return waiting_.commute_with_z(zs) ? value : std::nullopt;
}

std::size_t NearCliffordState::active_count() const {
    return std::transform_reduce(factors_.begin(), factors_.end(), std::size_t{0}, std::plus(),
                                 [](const Factor& factor) { return factor.qubits.size(); });
}

std::size_t NearCliffordState::superposed_count() const {
    std::size_t count = 0;
    for (Qubit qubit = 0; qubit < tableau.qubit_count(); ++qubit) count += known_value(qubit) ? 0 : 1;
    return count;
}

}  // namespace hugrun::quantum::near_clifford
