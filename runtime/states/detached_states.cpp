#include "runtime/states/detached_states.hpp"

#include <algorithm>

#include "runtime/base/stopped.hpp"
#include "runtime/lanes/kernels.hpp"
#include "runtime/states/stabilizer/tableau_state.hpp"

namespace hugrun::quantum {
namespace {

using lanes::Lane;
using lanes::Mask;

/// The work on a larger state dwarfs all that its lanes could share with others.
constexpr std::size_t kMostBytesOfState = std::size_t{1} << 16;
constexpr std::size_t kMostBytes = std::size_t{1} << 26;
/// A state holds about this many rows with a bit for each lane of the group, for the signs of its rotations.
constexpr std::size_t kRowsOfState = 16;
constexpr std::size_t kMostQueued = 4096;

}  // namespace

void DetachedStates::start() {
    states_.clear();
    gates_.clear();
    runs_.clear();
    index_of_.resize(context_.lanes.size());
    is_detached_.assign(context_.lanes.words(), 0);
    count_ = bytes_ = 0;
    is_run_open_ = is_running_ = false;
}

bool DetachedStates::overlaps_active_lanes() const {
    return !lanes::kernels::is_clear(context_.lanes.active, {is_detached_.data()});
}

bool DetachedStates::can_detach() const {
    return context_.state->has_tableau() && context_.state->copy_bytes() <= kMostBytesOfState;
}

void DetachedStates::recount(Detached& detached) {
    const std::size_t rows = kRowsOfState * context_.lanes.words() * sizeof(Word);
    bytes_ -= detached.bytes;
    detached.bytes = detached.state ? detached.state->copy_bytes() + rows : 0;
    bytes_ += detached.bytes;
    if (bytes_ > kMostBytes) throw lanes::TooWide();
}

void DetachedStates::add(Detached detached) {
    recount(detached);
    for (const Lane lane : detached.lanes) index_of_[lane] = static_cast<std::uint32_t>(states_.size());
    states_.push_back(std::move(detached));
}

void DetachedStates::detach(const Mask& mask) {
    const std::span<const Lane> listed = context_.lanes.listed(mask);
    add({context_.state, {listed.begin(), listed.end()}, runs_.size()});
    is_run_open_ = false;
    lanes::kernels::set(mask, true, is_detached_.data());
    count_ += listed.size();
}

/// Leaves a lane's state with the lanes that are on the same side of the mask as that one, and returns
/// whether they are in it. The others get a copy.
bool DetachedStates::narrow(Lane lane, const Mask& mask) {
    const bool is_in = mask.contains(lane);
    Detached& own = states_[index_of_[lane]];
    const auto stays = [&](Lane each) { return mask.contains(each) == is_in; };
    if (own.lanes.size() == 1 || std::ranges::all_of(own.lanes, stays)) return is_in;
    const auto leaving = std::ranges::stable_partition(own.lanes, stays);
    Detached other{own.state, {leaving.begin(), leaving.end()}, own.next_run};
    own.lanes.erase(leaving.begin(), leaving.end());
    add(std::move(other));
    return is_in;
}

/// Returns a lane's state, once it has had its gates from the queue and is shared with no other.
DetachedStates::Detached& DetachedStates::up_to_date(Lane lane) {
    is_run_open_ = false;
    const std::size_t index = index_of_[lane];
    const auto own = [&]() -> TableauState& {
        std::shared_ptr<State>& state = states_[index].state;
        if (state.use_count() > 1) state = state->copy();
        return static_cast<TableauState&>(*state);
    };
    for (; states_[index].next_run < runs_.size(); ++states_[index].next_run) {
        const Run& run = runs_[states_[index].next_run];
        if (!narrow(lane, run.lanes)) continue;
        TableauState& state = own();
        for (const QueuedGate& gate : std::span(gates_).subspan(run.begin, run.end - run.begin)) {
            const std::span controls(&gate.control, gate.clifford.single ? 0 : 1);
            state.apply_clifford({gate.matrix, gate.target, controls}, gate.clifford);
        }
    }
    own();
    return states_[index];
}

/// Calls `visit` with each state of the mask's detached lanes, which is up to date and has no other lanes.
template <class Visit>
void DetachedStates::for_each_detached(const Mask& mask, const Visit& visit) {
    const Mask all = among(mask);
    const lanes::Block is_due = context_.lanes.new_bits();
    Word* const due = is_due.data();
    std::copy(all.data() + all.begin, all.data() + all.end, due + all.begin);
    for (std::uint32_t i = all.begin; i < all.end; ++i) {
        while (due[i] != 0) {
            const Lane lane = 64 * i + std::countr_zero(due[i]);
            up_to_date(lane);
            narrow(lane, all);
            Detached& detached = states_[index_of_[lane]];
            for (const Lane each : detached.lanes) toggle(due, each);
            visit(detached);
            recount(detached);
        }
    }
}

Mask DetachedStates::mask_of(const Detached& detached) const {
    Mask mask{context_.lanes.new_bits(), detached.lanes.front() / 64, detached.lanes.back() / 64 + 1};
    std::fill(mask.block.data() + mask.begin, mask.block.data() + mask.end, 0);
    for (const Lane lane : detached.lanes) toggle(mask.block.data(), lane);
    return mask;
}

/// Notes that the state's lanes, but for those that stay, are now on a side whose state is theirs.
void DetachedStates::attach(Detached& detached, const Mask& staying) {
    count_ -= std::erase_if(detached.lanes, [&](Lane lane) {
        if (staying.contains(lane)) return false;
        toggle(is_detached_.data(), lane);
        return true;
    });
    if (detached.lanes.empty()) detached.state.reset();
}

void DetachedStates::queue(const MatrixGate& gate, const AsClifford& clifford) {
    if (gates_.size() == kMostQueued) {
        for_each_detached(context_.lanes.living, [](const Detached&) {});
        for (Detached& detached : states_) detached.next_run = 0;
        gates_.clear();
        runs_.clear();
        is_run_open_ = false;
    }
    const Mask& active = context_.lanes.active;
    if (!std::exchange(is_run_open_, true) || runs_.back().lanes.block != active.block)
        runs_.push_back({active, gates_.size(), gates_.size()});
    gates_.push_back({clifford, gate.target, clifford.single ? kNoQubit : gate.controls[0], gate.matrix});
    ++runs_.back().end;
}

void DetachedStates::within(Mask mask, const std::function<void()>& work) {
    if (mask.empty()) return;
    lanes::Lanes& group = context_.lanes;
    Mask gone;
    group.within(mask, [&] {
        work();
        if (group.active.block != mask.block) gone = group.without(mask, group.active);
    });
    if (gone.empty()) return;
    group.active = group.without(group.active, gone);
    group.is_alone = false;
}

void DetachedStates::for_each_state(const std::function<void()>& work) {
    lanes::Lanes& group = context_.lanes;
    for_each_detached(group.active, [&](Detached& detached) {
        if (context_.stop != nullptr && *context_.stop) throw Stopped();
        const Mask own = mask_of(detached);
        const Mask side = group.active;
        bool is_sides_state = false;
        std::swap(context_.state, detached.state);
        within(own, [&] {
            try {
                is_running_ = true;
                work();
            } catch (const Declined&) {
                // A side must keep some lanes. If these are its last, they are attached to it.
                is_sides_state = side.count() == own.count();
                if (!is_sides_state) context_.host.set_aside(group.active);
            }
            is_running_ = false;
            if (is_sides_state) return attach(detached, {});
            std::swap(context_.state, detached.state);
            if (group.active.block != own.block) attach(detached, group.active);
        });
    });
    within(attached_among(group.active), work);
}

Mask DetachedStates::known_ones(Qubit qubit) {
    const lanes::Lanes& group = context_.lanes;
    const lanes::Block is_one = group.new_bits();
    lanes::kernels::set(group.active, false, is_one.data());
    if (const Mask attached = attached_among(group.active);
        !attached.empty() && context_.state->known_value(qubit) == true)
        lanes::kernels::flip(attached, is_one.data());
    for_each_detached(group.active, [&](const Detached& detached) {
        if (detached.state->known_value(qubit) != true) return;
        for (const Lane lane : detached.lanes) toggle(is_one.data(), lane);
    });
    return group.where(group.active, {is_one.data()});
}

void DetachedStates::separate() {
    lanes::Lanes& group = context_.lanes;
    if (!attached_among(group.active).empty()) return context_.host.set_aside(among(group.active));
    const Lane lane = group.active.first();
    up_to_date(lane);
    narrow(lane, group.active);
    Detached& detached = states_[index_of_[lane]];
    if (Mask rest = group.without(group.active, mask_of(detached)); !rest.empty())
        context_.host.set_aside(std::move(rest));
    context_.state = detached.state;
    attach(detached, {});
}

}  // namespace hugrun::quantum
