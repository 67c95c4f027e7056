#include "runtime/states/stabilizer/deviations.hpp"

#include "runtime/lanes/kernels.hpp"
#include "runtime/states/outcome_draw.hpp"
#include "runtime/states/stabilizer/stabilizer_state.hpp"

namespace hugrun::quantum {
namespace {

using lanes::Lane;
using lanes::Mask;

Tableau& tableau_of(State& state) { return static_cast<TableauState&>(state).tableau; }

/// Returns whether the product anticommutes with the one whose factors `pauli_on` gives.
template <class PauliOn>
bool anticommutes(const PauliString& paulis, const PauliOn& pauli_on) {
    bool is_odd = false;
    for (const auto& [qubit, pauli] : paulis) {
        const Pauli other = pauli_on(qubit);
        is_odd ^= other != Pauli::I && other != pauli;
    }
    return is_odd;
}

}  // namespace

void Deviations::start() {
    if (bytes_ == 0 && by_lane_.size() == context_.lanes.size()) return;
    by_lane_.clear();
    by_lane_.resize(context_.lanes.size());
    deviating_.assign(context_.lanes.words(), 0);
    count_ = bytes_ = 0;
}

Tableau& Deviations::tableau() const {
    Tableau& found = tableau_of(*context_.state);
    found.grow(context_.qubit_count);
    return found;
}

template <class Change>
void Deviations::edit(Lane lane, std::size_t words, const Change& change) {
    Deviation& deviation = by_lane_[lane];
    bytes_ -= deviation.bytes();
    deviation.widen(words);
    change(deviation);
    bytes_ += deviation.bytes();
    if (const bool deviates = deviation.size() > 0; deviates != contains(deviating_.data(), lane)) {
        toggle(deviating_.data(), lane);
        count_ = deviates ? count_ + 1 : count_ - 1;
    }
    if (bytes_ > lanes::Pool::kMostBytes) throw lanes::TooWide();
}

void Deviations::project(Deviation& deviation, const VirtualPauli& pauli, const Tableau& tableau, Lane lane) {
    if (!deviation.project(pauli, stabilizer_)) return;
    for (const auto& [qubit, factor] : to_physical(tableau, stabilizer_))
        context_.frames.flip(qubit, factor, lane);
}

void Deviations::turn(const PauliString& axis, bool is_inverse, const Mask& mask) {
    const Tableau& shared = tableau();
    const VirtualPauli virtual_axis = to_virtual(shared, axis);
    Frames& frames = context_.frames;
    VirtualPauli measured;
    mask.for_each_lane([&](Lane lane) {
        edit(lane, shared.words(), [&](Deviation& deviation) {
            // With a stabilizer S that anticommutes with the axis, 1 + i P acts as the projector 1 + i P S.
            if (!deviation.find_anticommuting(virtual_axis, stabilizer_)) return;
            const bool frame_turns_it = anticommutes(axis, [&](Qubit qubit) {
                return pauli_of(contains(frames.x(qubit), lane), contains(frames.z(qubit), lane));
            });
            measured = virtual_axis;
            measured.multiply(stabilizer_);
            measured.phase += is_inverse != frame_turns_it ? 3 : 1;
            project(deviation, measured, shared, lane);
        });
    });
}

void Deviations::measure(Qubit qubit, OutcomeDraw& draw, const Mask& deviating) {
    lanes::Lanes& group = context_.lanes;
    const Tableau& shared = tableau();
    const std::size_t words = shared.words();
    const bool is_known = shared.known_value(qubit).has_value();
    VirtualPauli measured = to_virtual(shared, {{qubit, Pauli::Z}});
    const unsigned phase_of_zero = measured.phase;

    const lanes::Block is_random = group.new_bits();
    lanes::kernels::set(group.active, !is_known, is_random.data());
    deviating.for_each_lane([&](Lane lane) {
        const Deviation& deviation = by_lane_[lane];
        if (deviation.words() != words) edit(lane, words, [](const Deviation&) {});
        if (is_known ? deviation.disturbs(measured.bits.data() + words)
                     : !deviation.find_anticommuting(measured, stabilizer_))
            toggle(is_random.data(), lane);
    });
    const Mask random = group.where(group.active, {is_random.data()});
    if (is_known && random.empty()) return;

    // Whether the qubit must be 1 before the frame acts.
    const lanes::Block must_be_one = group.new_bits();
    lanes::kernels::copy(group.active, {context_.frames.x(qubit)}, must_be_one.data());
    if (!random.empty()) lanes::kernels::flip(draw.ones(0.5, random), must_be_one.data());
    const std::size_t pivot = is_known ? 0 : shared.pivot(qubit);
    (is_known ? random : deviating).for_each_lane([&](Lane lane) {
        edit(lane, words, [&](Deviation& deviation) {
            measured.phase = phase_of_zero + (contains(must_be_one.data(), lane) ? 2 : 0);
            if (random.contains(lane)) project(deviation, measured, shared, lane);
            if (is_known) return;
            if (deviation.is_negative(measured)) {
                measured.phase += 2;
                toggle(must_be_one.data(), lane);
            }
            deviation.follow_collapse(measured, pivot);
        });
    });
    if (is_known) return;
    const Mask corrected = group.where(group.active, {must_be_one.data()});
    context_.frames.flip(context_.own<StabilizerState>().tableau.collapse(qubit), corrected);
}

bool Deviations::merge(MergingSide active, MergingSide other) {
    if (active.state->kind() != Simulator::Stabilizer || other.state->kind() != Simulator::Stabilizer)
        return false;
    Tableau& to = tableau_of(*active.state);
    Tableau& from = tableau_of(*other.state);
    const std::optional<PauliString> difference = to.pauli_to(from);
    if (!difference) return false;
    context_.frames.flip(*difference, other.lanes);

    std::vector<Pauli> difference_on(context_.qubit_count, Pauli::I);
    for (const auto& [qubit, pauli] : *difference) difference_on[qubit] = pauli;
    const auto translate = [&](const VirtualPauli& pauli) {
        const PauliString physical = to_physical(from, pauli);
        VirtualPauli found = to_virtual(to, physical);
        found.phase += pauli.phase - to_virtual(from, physical).phase;
        if (anticommutes(physical, [&](Qubit qubit) { return difference_on[qubit]; })) found.phase += 2;
        return found;
    };
    among(other.lanes).for_each_lane([&](Lane lane) {
        edit(lane, from.words(), [&](Deviation& deviation) {
            Deviation translated;
            translated.widen(to.words());
            for (std::size_t index = 0; index < deviation.size(); ++index) {
                translated.add(translate(deviation.generator(index)),
                               translate(deviation.destabilizer(index)).bits.data() + to.words());
            }
            deviation = std::move(translated);
        });
    });
    return true;
}

void Deviations::separate() {
    lanes::Lanes& group = context_.lanes;
    Mask deviating = among(group.active);
    if (deviating.empty()) return;
    if (!group.without(group.active, deviating).empty()) return context_.host.set_aside(std::move(deviating));
    const Lane lane = deviating.first();
    if (Mask rest = group.without(deviating, group.only(lane)); !rest.empty())
        context_.host.set_aside(std::move(rest));

    const std::size_t words = tableau().words();
    Tableau& own = context_.own<StabilizerState>().tableau;
    edit(lane, words, [&](Deviation& deviation) {
        // On |0...0>, 1 + G is 1 + G D for its destabilizer D, and that is a quarter turn about i G D.
        for (std::size_t index = 0; index < deviation.size(); ++index) {
            VirtualPauli product = deviation.generator(index);
            product.multiply(deviation.destabilizer(index));
            product.phase += 1;
            BasisChange::quarter_turn(std::move(product)).apply(own);
        }
        deviation = {};
    });
}

}  // namespace hugrun::quantum
