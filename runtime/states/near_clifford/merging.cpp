// How two sides come to share one near-Clifford state.

#include <algorithm>
#include <map>

#include "runtime/states/context.hpp"
#include "runtime/states/near_clifford/limits.hpp"
#include "runtime/states/near_clifford/near_clifford_state.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

/// Returns what a Pauli on one tableau's virtual qubits is on another's.
VirtualPauli translate(const VirtualPauli& pauli, const Tableau& from, const Tableau& to) {
    const PauliString physical = to_physical(from, pauli);
    VirtualPauli translated = to_virtual(to, physical);
    translated.phase += pauli.phase - to_virtual(from, physical).phase;
    return translated;
}

/// What Z on each of one tableau's virtual qubits is on another's. This is `translate` for all at once, in a
/// time that follows the number of bits that are set.
class TranslatedZ {
  public:
    TranslatedZ(const Tableau& from, const Tableau& to)
        : words_(to.words()), bits_(2 * words_ * from.qubit_count()), phases_(from.qubit_count()) {
        std::vector<Word> own(2 * from.words() * from.qubit_count());
        for (std::size_t row = 0; row < 2 * from.qubit_count(); ++row) {
            // A physical X is part of those Z that anticommute with the physical Z, and the other way round.
            const Word* const partner = from.row(row ^ 1);
            for (std::size_t word = 0; word < from.words(); ++word) {
                for (Word left = partner[word]; left != 0; left &= left - 1) {
                    const std::size_t qubit = 64 * word + std::countr_zero(left);
                    phases_[qubit] += to.multiply(&bits_[2 * words_ * qubit], row) -
                                      from.multiply(&own[2 * from.words() * qubit], row);
                }
            }
        }
    }

    bool is_negative(std::size_t qubit) const { return phases_[qubit] % 4 == 2; }

    /// Returns whether it is a product of Z on the other's dormant qubits, and so a stabilizer there, up to
    /// sign.
    bool is_stabilizer(std::size_t qubit, const QubitSet& its_active) const {
        for (std::size_t i = 0; i < 2 * words_; ++i) {
            if (obstacle_word(qubit, i, its_active) != 0) return false;
        }
        return true;
    }

    /// Returns the bits that keep it from being a stabilizer there.
    std::vector<Word> obstacle(std::size_t qubit, const QubitSet& its_active) const {
        std::vector<Word> bits(2 * words_);
        for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = obstacle_word(qubit, i, its_active);
        return bits;
    }

  private:
    Word obstacle_word(std::size_t qubit, std::size_t i, const QubitSet& its_active) const {
        return bits_[2 * words_ * qubit + i] & (i < words_ ? ~Word{0} : its_active[i - words_]);
    }

    std::size_t words_;
    std::vector<Word> bits_;
    std::vector<unsigned> phases_;
};

}  // namespace

/// Moves the lanes of one state, the *incoming* one, into another, the *keeper*. Neither has waiting
/// rotations.
class NearCliffordState::Merger {
  public:
    Merger(NearCliffordState& keeper, const lanes::Mask& kept_lanes, NearCliffordState& incoming,
           const lanes::Mask& incoming_lanes, Context& context)
        : keeper_(keeper),
          kept_lanes_(kept_lanes),
          incoming_(incoming),
          incoming_lanes_(incoming_lanes),
          context_(context) {}

    bool run() {
        // Both must have the same stabilizers, up to sign. Those that only one has stop being dormant there.
        TranslatedZ translated(keeper_.tableau, incoming_.tableau);
        std::optional<std::size_t> widened = widen(keeper_, incoming_, translated, keeper_new_);
        if (widened && keeper_.active_count() + *widened != incoming_.active_count())
            widened = widen(incoming_, keeper_, {incoming_.tableau, keeper_.tableau}, incoming_new_);
        const bool has_widened = !keeper_new_.empty() || !incoming_new_.empty();
        if (!widened || !match_factors()) {
            for (const std::size_t qubit : keeper_new_) toggle(keeper_.active_.data(), qubit);
            for (const std::size_t qubit : incoming_new_) toggle(incoming_.active_.data(), qubit);
            return false;
        }
        if (has_widened) {
            translated = {keeper_.tableau, incoming_.tableau};
            context_.kept<Widening>().has_happened = true;
        }

        // Where a stabilizer's sign differs, its destabilizer goes into the incoming frames.
        VirtualPauli correction = keeper_.single(0, Pauli::I);
        for (std::size_t qubit = 0; qubit < keeper_.tableau.qubit_count(); ++qubit) {
            if (!contains(keeper_.active_.data(), qubit) && translated.is_negative(qubit))
                toggle(correction.xs(), qubit);
        }
        keeper_.move_to_frames(correction, incoming_lanes_, context_);
        move_vectors();
        return true;
    }

  private:
    /// The two states' active qubits, numbered in one range with the keeper's first.
    std::size_t incoming_number(std::size_t qubit) const { return keeper_.tableau.qubit_count() + qubit; }

    /// Activates the fewest dormant qubits that leave only stabilizers which the other state has too. Returns
    /// how many those are, or nothing if they are too many.
    std::optional<std::size_t> widen(NearCliffordState& state, const NearCliffordState& other,
                                     const TranslatedZ& translated, std::vector<std::size_t>& added) const {
        const std::size_t most_added = context_.kept<Widening>().is_allowed ? 4 : 0;
        std::vector<std::pair<std::vector<Word>, std::size_t>> obstacles;
        for (std::size_t qubit = 0; qubit < state.tableau.qubit_count(); ++qubit) {
            if (contains(state.active_.data(), qubit) || translated.is_stabilizer(qubit, other.active_))
                continue;
            std::vector<Word> obstacle = translated.obstacle(qubit, other.active_);
            for (std::size_t i = 0; i < added.size(); ++i) {
                const auto& [earlier, pivot] = obstacles[i];
                if (!contains(obstacle.data(), pivot)) continue;
                std::ranges::transform(obstacle, earlier, obstacle.begin(), std::bit_xor());
                // This CX makes the qubit's Z the product of both.
                VirtualPauli both = state.single(qubit, Pauli::X);
                toggle(both.xs(), added[i]);
                state.change_basis(BasisChange::isolating(std::move(both), added[i]));
            }
            const auto word = std::ranges::find_if(obstacle, [](Word bits) { return bits != 0; });
            if (word == obstacle.end()) continue;
            if (added.size() == most_added) return std::nullopt;
            const std::size_t pivot = 64 * (word - obstacle.begin()) + std::countr_zero(*word);
            obstacles.emplace_back(std::move(obstacle), pivot);
            added.push_back(qubit);
            toggle(state.active_.data(), qubit);
        }
        return added.size();
    }

    /// Finds which qubits of the two states must become one factor. Returns false if one would be too large.
    bool match_factors() {
        const std::size_t qubits = keeper_.tableau.qubit_count();
        matched_.emplace(qubits + incoming_.tableau.qubit_count(), keeper_.factors_);
        const auto join = [&](std::vector<std::size_t> incoming, std::optional<std::size_t> kept) {
            for (std::size_t& qubit : incoming) qubit = incoming_number(qubit);
            if (kept) incoming.push_back(*kept);
            return matched_->join(incoming);
        };
        for (const Factor& factor : incoming_.factors_) join(factor.qubits, std::nullopt);
        for (std::size_t qubit = 0; qubit < qubits; ++qubit) {
            if (!contains(keeper_.active_.data(), qubit)) continue;
            for (const Pauli pauli : {Pauli::X, Pauli::Z}) {
                VirtualPauli image =
                    translate(keeper_.single(qubit, pauli), keeper_.tableau, incoming_.tableau);
                image.drop_z_outside(incoming_.active_);
                // A group has as many qubits of each state.
                if (join(image.support(), qubit) > 2 * kSmallFactor) return false;
                images_.emplace(std::pair(qubit, pauli), std::move(image));
            }
        }
        return true;
    }

    /// Returns the index of one factor with all of a state's qubits in a group, which it makes for these
    /// lanes.
    std::size_t gather(NearCliffordState& state, const lanes::Mask& mask, std::span<const std::size_t> added,
                       std::size_t group) {
        const std::size_t offset = &state == &keeper_ ? 0 : incoming_number(0);
        const auto is_in_group = [&](std::size_t qubit) {
            return matched_->group_of(offset + qubit) == group;
        };
        Factor* factor = nullptr;
        context_.lanes.within(mask, [&] {
            factor = &state.join_factors(is_in_group, context_);
            const std::size_t before = factor->qubits.size();
            std::ranges::copy_if(added, std::back_inserter(factor->qubits), is_in_group);
            if (factor->qubits.size() == before) return;
            advance(*factor, {static_cast<unsigned>(factor->qubits.size())}, {}, *state.pool_,
                    context_.lanes);
        });
        return factor - state.factors_.data();
    }

    void move_vectors() {
        std::vector<std::size_t> groups;
        for (const auto& [key, image] : images_) groups.push_back(matched_->group_of(key.first));
        std::ranges::sort(groups);
        groups.erase(std::unique(groups.begin(), groups.end()), groups.end());

        std::vector<std::pair<std::size_t, std::size_t>> pairs;
        for (const std::size_t group : groups) {
            const std::size_t kept = gather(keeper_, kept_lanes_, keeper_new_, group);
            const std::size_t moved = gather(incoming_, incoming_lanes_, incoming_new_, group);
            context_.lanes.within(incoming_lanes_,
                                  [&] { rewrite(incoming_.factors_[moved], keeper_.factors_[kept].qubits); });
            pairs.emplace_back(kept, moved);
        }
        // The two states may share blocks, so all ids are read before any is written.
        std::vector<std::vector<std::pair<lanes::Lane, VectorId>>> strays;
        for (const auto& [kept, moved] : pairs) {
            const Factor& source = incoming_.factors_[moved];
            std::vector<std::pair<lanes::Lane, VectorId>>& listed = strays.emplace_back();
            source.strays_among(incoming_lanes_, context_.lanes).for_each_lane([&](lanes::Lane lane) {
                listed.emplace_back(lane, source.ids()[lane]);
            });
        }
        for (std::size_t i = 0; i < pairs.size(); ++i) {
            Factor& target = keeper_.factors_[pairs[i].first];
            target.assign(incoming_lanes_, incoming_.factors_[pairs[i].second].common, context_.lanes);
            for (const auto& [lane, id] : strays[i]) target.assign(lane, id, context_.lanes);
        }
        keeper_.drop_empty_factors();
    }

    /// Turns an incoming factor's vectors into those that mean the same on these qubits of the keeper.
    void rewrite(Factor& factor, std::span<const std::size_t> kept_qubits) {
        std::vector<VirtualPauli> pairs;
        for (const std::size_t qubit : kept_qubits) {
            for (const Pauli pauli : {Pauli::X, Pauli::Z}) pairs.push_back(images_.at({qubit, pauli}));
        }
        Step step{.qubits = static_cast<unsigned>(kept_qubits.size()), .may_leave_pauli = true};
        for (const BasisChange& turn : turns_to_plain(std::move(pairs), factor.qubits))
            step.rotations.push_back(rotation_on(turn.axis(), -0.5, factor.qubits));
        if (step.rotations.empty()) return;
        keeper_.move_to_frames(advance(factor, step, {}, *keeper_.pool_, context_.lanes), kept_qubits,
                               context_);
    }

    NearCliffordState& keeper_;
    const lanes::Mask& kept_lanes_;
    NearCliffordState& incoming_;
    const lanes::Mask& incoming_lanes_;
    Context& context_;

    /// The qubits that widening has activated, which are in no factor yet.
    std::vector<std::size_t> keeper_new_;
    std::vector<std::size_t> incoming_new_;
    /// X and Z on each of the keeper's active qubits, on the incoming state's.
    std::map<std::pair<std::size_t, Pauli>, VirtualPauli> images_;
    std::optional<Entanglement> matched_;
};

bool NearCliffordState::merge(MergingSide active, MergingSide other, Context& context) {
    // A stabilizer state is changed only on a copy, and stays what it is if the sides cannot merge.
    std::shared_ptr<State> copies[] = {active.state, other.state};
    NearCliffordState* states[2] = {};
    for (std::size_t i = 0; const MergingSide& side : {active, other}) {
        if (side.state->kind() == Simulator::NearClifford) copies[i].reset();
        NearCliffordState& state = own(copies[i] ? copies[i] : side.state, context);
        if (state.waiting_.size() > 0 &&
            largest_factor(state.waiting_.rotations(), state.active_, state.factors_) > kSmallFactor)
            return false;
        states[i++] = &state;
    }
    context.lanes.within(active.lanes, [&] { states[0]->flush(states[0]->waiting_.size(), context); });
    context.lanes.within(other.lanes, [&] { states[1]->flush(states[1]->waiting_.size(), context); });

    // The side with clearly more lanes keeps its tableau, so that the same steps recur in other groups.
    const std::size_t keeper = other.lanes.count() > 2 * active.lanes.count() ? 1 : 0;
    const MergingSide& kept = keeper == 1 ? other : active;
    const MergingSide& incoming = keeper == 1 ? active : other;
    if (!Merger(*states[keeper], kept.lanes, *states[1 - keeper], incoming.lanes, context).run())
        return false;
    active.state = copies[keeper] ? copies[keeper] : kept.state;
    return true;
}

}  // namespace hugrun::quantum::near_clifford
