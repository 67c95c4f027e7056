#pragma once

#include <unordered_map>

#include "hugrun/runtime/program.hpp"
#include "runtime/vm/pace.hpp"
#include "runtime/vm/side.hpp"

namespace hugrun::vm {

/// Splits the lanes of a group into sides, chooses which side runs, and merges sides again.
///
/// The side that is furthest behind runs. Sides that reach a merge point together merge if their quantum
/// states differ by no more than a Pauli. All sides share the heap and the Pauli frames. A group of one shot
/// never has a second side.
class Scheduler final : public quantum::Host {
  public:
    /// The lanes that a branch sends to one address.
    struct Successor {
        Address target;
        lanes::Mask lanes;
    };

    /// The processor need not have been constructed yet.
    Scheduler(const Executable& executable, lanes::Lanes& lanes, Pace& pace, quantum::Processor& processor)
        : executable_(executable), lanes_(lanes), pace_(pace), processor_(processor) {}

    /// The running side. When another is to run, the two exchange their contents.
    Side side;
    /// Counts what has happened at each address since construction. The places are not filled in.
    std::unordered_map<Address, Divergence> divergences;

    /// Puts one side at the program's first instruction.
    void start(bool is_wide);
    /// Drops the sides that are left, and releases their quantum states.
    void clear();

    /// Sends the active lanes to their successors. Another side may be running afterwards.
    void branch(std::span<Successor> successors);
    /// Returns the value of the lanes that stay active. The others run the current instruction again later.
    Word split_by_value(const Cell& cell);
    /// Is called before the running side jumps backwards. Returns true if it has jumped, and another side is
    /// running in its place.
    bool wait_to_repeat_loop(Address target);
    /// Is called at a merge point. Merges the sides that wait there into the running one, or returns true if
    /// a side that is further behind is running in its place.
    bool arrive_at_merge_point();
    bool has_waiting_sides() const { return !waiting_.empty(); }
    /// Is called once the shots of the running side have ended, if other shots have not.
    void finish_side();

    /// Runs the side that has the first unfinished shot next. A later shot may never end, and must not hide
    /// the results or the panic of an earlier one. The sides that it overtakes will not merge with it.
    void run_first_shot();
    /// Does what `NativeContext::isolate` says.
    void isolate(lanes::Lane lane);
    /// Marks what the registers of all sides refer to, for the garbage collector.
    void mark_registers(Store& store) const;

  private:
    using Queue = std::vector<std::unique_ptr<Side>>;

    void set_aside(lanes::Mask leaving) override;
    void before_copy(std::size_t bytes) override;

    std::size_t other_sides() const { return waiting_.size() + set_aside_.size() + postponed_.size(); }
    void drop_other_sides();
    bool merge(Side& other);
    std::unique_ptr<Side> new_side();
    std::unique_ptr<Side> copy_side(lanes::Mask lanes);
    void recycle(std::unique_ptr<Side> unused);
    /// Takes the running side out, to be put in a queue.
    std::unique_ptr<Side> pause();
    void add_waiting(std::unique_ptr<Side> added);
    /// Lets the running side wait, and runs the side that is furthest behind.
    void yield();
    void resume_postponed();
    void run_next();

    const Executable& executable_;
    lanes::Lanes& lanes_;
    Pace& pace_;
    quantum::Processor& processor_;

    /// These may yet merge. The last one is furthest behind.
    Queue waiting_;
    /// These will never merge. They run last in, first out, so that few quantum states are held at once.
    Queue set_aside_;
    /// These kept an earlier shot waiting, and run once no other side is left.
    Queue postponed_;
    /// These are not in use, and only keep their memory.
    Queue spare_;
    std::optional<quantum::SideState> before_isolation_;
};

}  // namespace hugrun::vm
