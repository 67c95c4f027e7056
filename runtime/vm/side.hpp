#pragma once

#include <compare>

#include "runtime/quantum/processor.hpp"
#include "runtime/vm/group.hpp"
#include "runtime/vm/locals.hpp"

namespace hugrun::vm {

/// Says how far a side has come within its innermost call. Code is laid out so that every jump goes to a
/// higher address, except those that repeat a loop. So the side with the lowest rank is the one that the
/// others may be waiting for.
using Rank = std::uint64_t;

constexpr Rank rank_at(Address address) { return Rank{address} << 32; }

/// Returns the rank of a side that has gone from the instruction at `from` to `target`. A side that repeats a
/// loop is ranked after the loop's last instruction, so it waits there for the other sides in the loop.
Rank rank_after_jump(const Executable& executable, Address from, Address target);

/// A place in a run: an instruction's address, and then those of the calls in progress, the innermost first.
using CallStack = std::vector<Address>;

/// The lanes of a group that are at the same instruction, with all that they do not share with other lanes.
/// None of it is on the C++ stack, so a side can be copied, paused and resumed.
struct Side {
    struct Frame {
        Address call;
        std::uint32_t base;
    };

    /// Its lanes, while it waits. Those of the running side are the active ones.
    lanes::Mask lanes;
    Address next = 0;
    Rank rank = 0;
    /// Whether it split off in the middle of its instruction, which it must then run before it may merge.
    bool is_midway = false;
    /// The instruction at which it last split from another side.
    Address split_at = 0;

    /// The current call has the registers from `base` up to `top`. A single shot with no observer does not
    /// keep `top` up to date.
    std::uint32_t base = 0;
    std::uint32_t top = 0;
    lanes::Cells registers;
    /// The first `depth` of these are the calls in progress.
    std::vector<Frame> frames;
    std::size_t depth = 0;

    /// The first record of the results that its next output may join.
    std::size_t next_record = 0;
    quantum::SideState quantum;
    Locals locals;

    /// These two access a register of the current call.
    Cell read(Register where) const { return registers[base + where]; }
    void write(Register where, Cell cell) { registers.set(base + where, std::move(cell)); }

    CallStack call_stack() const;
    /// Returns whether it may yet run an instruction that `find_code_leading_to` looked for in this table.
    bool may_reach(const std::vector<bool>& leads) const;
};

/// Orders sides by their calls in progress, and then by their ranks. The lesser side is further behind.
std::strong_ordering compare(const Side& a, const Side& b);

/// Says which registers of a side, in all of its calls, may still be read. The side is at a merge point.
class LiveRegisters {
  public:
    LiveRegisters(const Executable& executable, const Side& side);

    /// `index` counts from the first register of the outermost call.
    bool contains(std::uint32_t index) const {
        return index < base_ || function_->is_live(index - base_, point_);
    }

  private:
    std::uint32_t base_;
    const bytecode::Function* function_;
    std::uint32_t point_;
};

}  // namespace hugrun::vm
