#pragma once

#include <functional>

#include "runtime/states/context.hpp"

namespace hugrun::quantum {

/// Lets lanes stay in their side although they have lost gates after magic was made.
///
/// Such lanes are *detached*: they have a tableau state of their own in place of the side's, which they share
/// with the lanes that have lost the same gates. The side still runs the program, keeps the clocks, draws the
/// noise and moves the frames once for all its lanes. Only the work on the states is done for each.
///
/// A state belongs to its lanes and not to a side, so sides split and merge without regard to it. Clifford
/// gates wait in a queue, and a state takes all that are due at once, when it is next needed.
class DetachedStates {
  public:
    /// The work on a detached state throws this, having changed nothing, if it needs a simulator that has no
    /// tableau. The lanes then split off with that state as their side's.
    struct Declined {};

    explicit DetachedStates(Context& context) : context_(context) {}

    /// Prepares for a new group.
    void start();
    /// Returns those of the lanes that are detached.
    lanes::Mask among(const lanes::Mask& mask) const {
        return count_ == 0 ? lanes::Mask() : context_.lanes.where(mask, {is_detached_.data()});
    }
    /// Returns those of the lanes that have their side's state.
    lanes::Mask attached_among(const lanes::Mask& mask) const {
        return count_ == 0 ? mask : context_.lanes.where(mask, ~lanes::BitRow{is_detached_.data()});
    }
    /// Returns whether any active lane is detached. The methods after `detach` are for that case.
    bool has_active_lanes() const { return count_ != 0 && overlaps_active_lanes(); }

    /// Returns whether the side's state has a tableau, and is small enough for many copies.
    bool can_detach() const;
    /// Gives these of the attached lanes one copy of the side's state. Throws `TooWide` if there are too
    /// many.
    void detach(const lanes::Mask& mask);

    /// Queues a Clifford gate for the active lanes that are detached. The caller moves the frames past it.
    void queue(const MatrixGate& gate, const AsClifford& clifford);
    /// Runs `work` with only these lanes active, unless there are none. It may set lanes aside.
    void within(lanes::Mask mask, const std::function<void()>& work);
    /// Runs `work` for each state of the active lanes, the side's included. Each time only that state's lanes
    /// are active, and it takes the place of the side's. The work may set lanes aside.
    void for_each_state(const std::function<void()>& work);
    /// Returns whether `for_each_state` is running its work for a detached state.
    bool is_running() const { return is_running_; }
    /// Returns the active lanes whose state knows the qubit to be 1.
    lanes::Mask known_ones(Qubit qubit);
    /// Sets lanes aside until all that stay have one state, and makes that the side's.
    void separate();

  private:
    struct Detached {
        std::shared_ptr<State> state;
        /// These are in ascending order.
        std::vector<lanes::Lane> lanes;
        /// The index of the first run in the queue that it has not had.
        std::size_t next_run;
        /// Its part of `bytes_`.
        std::size_t bytes = 0;
    };
    struct QueuedGate {
        AsClifford clifford;
        Qubit target;
        Qubit control;
        Matrix matrix;
    };
    /// Consecutive gates of the queue that are for the same lanes.
    struct Run {
        lanes::Mask lanes;
        std::size_t begin;
        std::size_t end;
    };

    bool overlaps_active_lanes() const;
    void add(Detached detached);
    /// Counts a state's memory again, since it may have grown. Throws `TooWide` if the states take too much.
    void recount(Detached& detached);
    bool narrow(lanes::Lane lane, const lanes::Mask& mask);
    Detached& up_to_date(lanes::Lane lane);
    template <class Visit>
    void for_each_detached(const lanes::Mask& mask, const Visit& visit);
    lanes::Mask mask_of(const Detached& detached) const;
    void attach(Detached& detached, const lanes::Mask& staying);

    Context& context_;
    std::vector<Detached> states_;
    /// For each detached lane, the index of its state.
    std::vector<std::uint32_t> index_of_;
    /// A bit for each lane, and how many are set.
    std::vector<Word> is_detached_;
    std::size_t count_ = 0;
    /// About how much memory the states take.
    std::size_t bytes_ = 0;
    std::vector<QueuedGate> gates_;
    std::vector<Run> runs_;
    /// Whether the last run may get more gates, which it may until a state has had it.
    bool is_run_open_ = false;
    bool is_running_ = false;
};

}  // namespace hugrun::quantum
