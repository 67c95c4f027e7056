// How a near-Clifford state applies the rotations that a measurement needs, measures, and retires qubits.

#include <algorithm>

#include "runtime/lanes/kernels.hpp"
#include "runtime/states/context.hpp"
#include "runtime/states/mps/trial.hpp"
#include "runtime/states/near_clifford/limits.hpp"
#include "runtime/states/near_clifford/long_runs.hpp"
#include "runtime/states/near_clifford/near_clifford_state.hpp"
#include "runtime/states/stabilizer/stabilizer_state.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

/// Returns the bit of a virtual qubit in a factor's vectors.
unsigned place_of(std::size_t qubit, const Factor& factor) {
    return static_cast<unsigned>(std::ranges::find(factor.qubits, qubit) - factor.qubits.begin());
}

/// Returns the stabilizers, up to sign, that all the active lanes' vectors have.
std::vector<SmallPauli> shared_stabilizers(const Factor& factor, VectorPool& pool,
                                           const lanes::Lanes& lanes) {
    const std::span<const SmallPauli> first = pool.stabilizers_of(factor.common);
    std::vector<SmallPauli> shared(first.begin(), first.end());
    if (shared.empty()) return shared;
    const lanes::Mask strays = factor.strays_among(lanes.active, lanes);
    std::unordered_set<VectorId> seen;
    for (std::uint32_t word = strays.begin; word < strays.end && !shared.empty(); ++word) {
        for (Word left = strays.data()[word]; left != 0 && !shared.empty(); left &= left - 1) {
            const VectorId id = factor.ids()[64 * word + std::countr_zero(left)];
            if (seen.insert(id).second) shared = intersection(shared, pool.stabilizers_of(id));
        }
    }
    return shared;
}

}  // namespace

bool NearCliffordState::measure(Qubit qubit, OutcomeDraw& draw, Context& context) {
    const PauliString z = {{qubit, Pauli::Z}};
    NearCliffordState* self = &own(context);
    const VirtualPauli before = to_virtual(self->tableau, z);
    const std::optional<std::size_t> due =
        make_room(self->waiting_.move_due_to_front({&before, 1}), z, context);
    if (!due) return false;
    self = &own(context);
    Batch batch = self->take_batch(*due, context);

    VirtualPauli measured = to_virtual(self->tableau, z);
    if (const std::optional<std::size_t> dormant = measured.first_x_outside(self->active_)) {
        // The outcome is a fair coin, as in a stabilizer state.
        self->run(batch, nullptr, context);
        const VirtualPauli stabilizer = self->single(*dormant, Pauli::Z);
        self->move_to_frames(stabilizer, lanes_to_correct(qubit, draw, context), context);
        self->change_basis(BasisChange::turning(measured, stabilizer));
    } else {
        self->measure_active(std::move(measured), std::move(batch), &draw, context.frames.x(qubit), context);
    }
    self->retire(context);
    self->waiting_.drop_phases(self->active_);
    self->next_review_ = std::min(self->next_review_, 2 * (self->waiting_.size() + self->active_count()));
    return true;
}

std::optional<std::size_t> NearCliffordState::make_room(std::size_t due, const PauliString& measured,
                                                        Context& context) {
    // Rotations that have not cancelled by this size are taken not to.
    constexpr std::size_t kMostWhileCancelling = VectorPool::kMostQubitsCompared;
    NearCliffordState* self = &own(context);
    const auto due_rotations = [&] { return self->waiting_.rotations().first(due); };
    const auto largest = [&] {
        const VirtualPauli pauli = to_virtual(self->tableau, measured);
        return largest_factor(due_rotations(), self->active_, self->factors_, &pauli);
    };
    const bool is_small = std::min(due + self->active_count(), context.qubit_count) <= kSmallFactor;
    // Counting the qubits in superposition is slow, so it comes last.
    const bool suits_trial = self->waiting_.size() > kSmallFactor &&
                             !(is_small && may_cancel(self->waiting_.rotations())) &&
                             mps::Trial::suits(self->waiting_.size(), self->superposed_count());
    if (is_small && !suits_trial) return due;
    std::size_t magic = largest();
    if (magic > kSmallFactor && may_cancel(due_rotations())) {
        due = apply_in_small_batches(due, kMostWhileCancelling, context);
        self = &own(context);
        magic = largest();
    }
    if (magic > kSmallFactor && !accepts_factor(magic, self->superposed_count(), context))
        return std::nullopt;
    if (magic > kSmallFactor && !measured.empty())
        refuse_long_run(magic, self->waiting_, self->active_, self->factors_, self->superposed_count(),
                        context);
    // T gates on a small factor lead to few different vectors, so most of that work is never done.
    if (suits_trial && (magic > kSmallFactor || !may_cancel(self->waiting_.rotations()))) {
        std::uint32_t strays = 0;
        for (const Factor& factor : self->factors_)
            strays = std::max(strays, factor.strays_among(context.lanes.active, context.lanes).count());
        context.kept<mps::Trial>().offer(strays + 1, context.lanes.size(), magic, self->waiting_.size());
    }
    return due;
}

std::size_t NearCliffordState::apply_in_small_batches(std::size_t due, std::size_t limit, Context& context) {
    while (due > 0) {
        NearCliffordState* self = &own(context);
        // A batch ends before any rotation, other than its first, that activates a qubit.
        std::vector<Rotation> ahead(self->waiting_.rotations().begin(),
                                    self->waiting_.rotations().begin() +
                                        static_cast<std::ptrdiff_t>(std::min(due, Step::kMostRotations)));
        std::size_t count = ahead.size();
        QubitSet active = self->active_;
        activate(ahead, active,
                 [&](std::span<Rotation> rest, std::size_t /*qubit*/, const BasisChange& /*change*/) {
                     if (rest.size() < ahead.size()) count = ahead.size() - rest.size();
                     return rest.size() == ahead.size();
                 });
        if (largest_factor(self->waiting_.rotations().first(count), self->active_, self->factors_) > limit)
            break;
        self->flush(count, context);
        due -= count;
        set_aside_lanes_that_cannot_retire(context);
    }
    return due;
}

/// A fault may leave a few lanes with magic that has cancelled in the others. If the factor is getting large,
/// those lanes must not keep it so for all.
void NearCliffordState::set_aside_lanes_that_cannot_retire(Context& context) {
    constexpr std::size_t kLeastQubits = 6;
    const lanes::Lanes& lanes = context.lanes;
    for (std::size_t index = 0; index < own(context).factors_.size(); ++index) {
        NearCliffordState& self = own(context);
        const Factor& factor = self.factors_[index];
        if (factor.qubits.size() < kLeastQubits || !factor.strays) continue;
        const std::span<const SmallPauli> wanted = self.pool_->stabilizers_of(factor.common);
        if (wanted.empty()) continue;
        const lanes::Block lacks = lanes.new_bits();
        std::fill_n(lacks.data(), lanes.words(), 0);
        factor.strays_among(lanes.active, lanes).for_each_lane([&](lanes::Lane lane) {
            if (intersection(wanted.first(1), self.pool_->stabilizers_of(factor.ids()[lane])).empty())
                toggle(lacks.data(), lane);
        });
        lanes::Mask leaving = lanes.where(lanes.active, {lacks.data()});
        if (leaving.empty() || leaving.count() == lanes.active.count()) continue;
        context.host.set_aside(std::move(leaving));
        NearCliffordState& staying = own(context);
        staying.factors_[index].may_retire = true;
        staying.retire(context);
    }
}

void NearCliffordState::flush(std::size_t count, Context& context) {
    run(take_batch(count, context), nullptr, context);
    retire(context);
}

NearCliffordState::Batch NearCliffordState::take_batch(std::size_t count, Context& context) {
    forget_history();
    if (count == 0) return {};
    const lanes::Lanes& lanes = context.lanes;
    Batch batch{waiting_.take(count)};
    batch.new_qubits = activate(batch.rotations, active_,
                                [&](std::span<Rotation> rest, std::size_t qubit, const BasisChange& change) {
                                    // Z on the qubit is still a stabilizer. Putting it in the frames makes
                                    // the first rotation go the same way in every lane, so that earlier coins
                                    // do not tell the lanes apart.
                                    if (rest[0].signs) {
                                        const lanes::Mask negative =
                                            lanes.where(lanes.active, {rest[0].signs.data()});
                                        rest[0].signs.reset();
                                        move_to_frames(single(qubit, Pauli::Z), negative, context);
                                        for (Rotation& later : rest.subspan(1)) {
                                            if (!negative.empty() && contains(later.axis.xs(), qubit))
                                                flip_signs(later, negative, lanes);
                                        }
                                    }
                                    change_basis(change);
                                    return true;
                                });
    return batch;
}

/// The Pauli has no X on a dormant qubit. One or two quarter turns make it Z on an active one, which then
/// becomes dormant. With no draw, every lane's outcome is certain.
void NearCliffordState::measure_active(VirtualPauli pauli, Batch batch, OutcomeDraw* draw,
                                       const Word* frame_row, Context& context) {
    pauli.drop_z_outside(active_);
    const std::vector<std::size_t> support = pauli.support();
    if (support.empty()) {
        run(batch, nullptr, context);
        // This throws if a replay demands the other outcome.
        for (const bool is_flipped : {false, true}) {
            if (!lanes::kernels::is_clear(context.lanes.active,
                                          {frame_row, ~Word{0}, lanes::spread(!is_flipped)}))
                draw->decided(is_flipped != pauli.is_negative() ? 1 : 0);
        }
        return;
    }
    const auto with_x =
        std::ranges::find_if(support, [&](std::size_t qubit) { return contains(pauli.xs(), qubit); });
    const std::size_t qubit = with_x != support.end() ? *with_x : support[0];
    const auto turn_to = [&](Pauli goal) {
        const BasisChange turn = BasisChange::turning(pauli, single(qubit, goal));
        change_basis(turn);
        turn.apply(pauli);
        batch.rotations.push_back({turn.axis(), -0.5});
    };
    if (with_x == support.end() && support.size() > 1) turn_to(Pauli::X);
    if (contains(pauli.xs(), qubit)) turn_to(Pauli::Z);
    const Projection projection{qubit, draw, {frame_row, ~Word{0}, lanes::spread(pauli.is_negative())}};
    run(batch, &projection, context);
}

Factor& NearCliffordState::join_factors(const std::function<bool(std::size_t qubit)>& is_in_group,
                                        Context& context) {
    Factor* joined = nullptr;
    for (Factor& factor : factors_) {
        if (factor.qubits.empty() || !is_in_group(factor.qubits[0])) continue;
        if (joined == nullptr) {
            joined = &factor;
            continue;
        }
        joined->qubits.insert(joined->qubits.end(), factor.qubits.begin(), factor.qubits.end());
        require_room(joined->qubits.size());
        const Step product{.qubits = static_cast<unsigned>(joined->qubits.size()), .is_product = true};
        advance(*joined, product, {.partner = &factor}, *pool_, context.lanes);
        factor = {};
    }
    return joined != nullptr ? *joined : factors_.emplace_back();
}

void NearCliffordState::drop_empty_factors() {
    std::erase_if(factors_, [](const Factor& factor) { return factor.qubits.empty(); });
}

void NearCliffordState::run(const Batch& batch, const Projection* projection, Context& context) {
    if (batch.rotations.empty() && projection == nullptr) return;
    Entanglement entanglement(tableau.qubit_count(), factors_);
    // Each rotation goes with a qubit of its group.
    std::vector<std::pair<std::size_t, const Rotation*>> placed;
    for (const Rotation& rotation : batch.rotations) {
        const std::vector<std::size_t> qubits = rotation.axis.support();
        if (qubits.empty()) continue;
        entanglement.join(qubits);
        placed.emplace_back(qubits[0], &rotation);
    }
    if (projection != nullptr) placed.emplace_back(projection->qubit, nullptr);
    for (auto& [qubit, rotation] : placed) qubit = entanglement.group_of(qubit);
    std::ranges::stable_sort(placed, {}, [](const auto& pair) { return pair.first; });

    std::vector<const Rotation*> rotations;
    for (std::size_t i = 0; i < placed.size(); ++i) {
        const auto [group, rotation] = placed[i];
        if (rotation != nullptr) rotations.push_back(rotation);
        if (i + 1 < placed.size() && placed[i + 1].first == group) continue;
        const auto is_in_group = [&, group = group](std::size_t qubit) {
            return entanglement.group_of(qubit) == group;
        };
        Factor& factor = join_factors(is_in_group, context);
        std::ranges::copy_if(batch.new_qubits, std::back_inserter(factor.qubits), is_in_group);
        run_on(factor, rotations, rotation == nullptr ? projection : nullptr, context);
        rotations.clear();
    }
    drop_empty_factors();
}

void NearCliffordState::run_on(Factor& factor, std::span<const Rotation* const> rotations,
                               const Projection* projection, Context& context) {
    require_room(factor.qubits.size());
    Step step{.qubits = static_cast<unsigned>(std::countr_zero(pool_->vector(factor.common).size()))};
    std::vector<const Word*> signs;
    for (const Rotation* rotation : rotations) {
        if (signs.size() == Step::kMostRotations) {
            advance(factor, step, {signs}, *pool_, context.lanes);
            step.rotations.clear();
            signs.clear();
        }
        const SmallPauli axis =
            step.rotations.emplace_back(rotation_on(rotation->axis, rotation->half_turns, factor.qubits))
                .axis;
        step.qubits = std::max<unsigned>(step.qubits, std::bit_width(axis.x | axis.z));
        signs.push_back(rotation->signs ? rotation->signs.data() : nullptr);
        factor.may_retire = factor.may_retire || !is_clifford_angle(rotation->half_turns);
    }
    // A single shot has no other lanes to share a vector with.
    step.may_leave_pauli = context.lanes.size() > 1;
    StepInputs inputs{signs};
    if (projection != nullptr) {
        step.measured = place_of(projection->qubit, factor);
        inputs.draw = projection->draw;
        inputs.is_flipped = projection->is_flipped;
    }
    const StepOutputs outputs = advance(factor, step, inputs, *pool_, context.lanes);
    if (projection != nullptr) {
        std::erase(factor.qubits, projection->qubit);
        toggle(active_.data(), projection->qubit);
        move_to_frames(single(projection->qubit, Pauli::X), outputs.ones, context);
    }
    move_to_frames(outputs, factor.qubits, context);
}

void NearCliffordState::move_to_frames(const StepOutputs& outputs, std::span<const std::size_t> qubits,
                                       Context& context) {
    for (std::size_t bit = 0; bit < outputs.paulis.size(); ++bit) {
        if (!outputs.paulis[bit].empty())
            move_to_frames(single(qubits[bit % 8], bit < 8 ? Pauli::X : Pauli::Z), outputs.paulis[bit],
                           context);
    }
}

/// A Pauli of which every lane's vector is an eigenstate is measured, which makes a qubit dormant. So magic
/// that has cancelled costs nothing further.
void NearCliffordState::retire(Context& context) {
    for (;;) {
        const auto factor = std::ranges::find_if(factors_, &Factor::may_retire);
        if (factor == factors_.end()) return;
        const std::vector<SmallPauli> shared = shared_stabilizers(*factor, *pool_, context.lanes);
        factor->may_retire = shared.size() > 1;
        if (shared.empty()) continue;
        VirtualPauli pauli = single(0, Pauli::I);
        for (std::size_t i = 0; i < factor->qubits.size(); ++i) {
            if ((shared[0].x >> i & 1) != 0) toggle(pauli.xs(), factor->qubits[i]);
            if ((shared[0].z >> i & 1) != 0) toggle(pauli.zs(), factor->qubits[i]);
        }
        pauli.make_positive();
        measure_active(std::move(pauli), {}, nullptr, nullptr, context);
    }
}

std::optional<std::vector<lanes::Cell>> NearCliffordState::expectations(std::span<const PauliString> paulis,
                                                                        Context& context) {
    NearCliffordState* self = &own(context);
    const auto images = [&] {
        std::vector<VirtualPauli> found;
        for (const PauliString& pauli : paulis) found.push_back(to_virtual(self->tableau, pauli));
        return found;
    };
    const std::optional<std::size_t> due = make_room(self->waiting_.move_due_to_front(images()), {}, context);
    if (!due) return std::nullopt;
    self = &own(context);
    self->flush(*due, context);

    const lanes::Lanes& lanes = context.lanes;
    std::vector<lanes::Cell> values;
    for (const VirtualPauli& image : images()) {
        lanes::Cell& value = values.emplace_back();
        if (image.first_x_outside(self->active_)) continue;
        value = {from_real(image.is_negative() ? -1 : 1)};
        for (const Factor& factor : self->factors_) {
            const SmallPauli part = part_on(image, factor.qubits);
            if (part == SmallPauli()) continue;
            std::unordered_map<VectorId, double> known;
            const auto product = [&](lanes::Lane lane) {
                const auto [at, is_new] = known.try_emplace(factor.at(lane));
                if (is_new) at->second = expectation(self->pool_->vector(at->first), part);
                return from_real(as_real(value.at(lane)) * at->second);
            };
            const bool is_uniform = value.is_uniform() && factor.strays_among(lanes.active, lanes).empty();
            value = is_uniform ? lanes::Cell{product(lanes.active.first())} : lanes.for_each_lane(product);
        }
    }
    return values;
}

}  // namespace hugrun::quantum::near_clifford
