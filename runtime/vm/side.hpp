#pragma once

#include <compare>

#include "runtime/bytecode/executable.hpp"
#include "runtime/quantum/processor.hpp"

namespace hugrun::vm {

/// What an extension keeps for one side of a group.
class Local {
  public:
    virtual ~Local() = default;
    virtual std::shared_ptr<Local> clone() const = 0;
    virtual bool equals(const Local& other) const = 0;
    /// Whether it is as if it had never been used.
    virtual bool is_initial() const = 0;
};

template <class T>
struct LocalOf final : Local {
    T value = {};

    std::shared_ptr<Local> clone() const override { return std::make_shared<LocalOf>(*this); }
    bool is_initial() const override { return value == T(); }
    bool equals(const Local& other) const override {
        const auto* same = dynamic_cast<const LocalOf*>(&other);
        return same != nullptr && same->value == value;
    }
};

/// Where a side stands within its innermost call. Code is laid out so that every jump goes to a higher
/// address but those that repeat a loop, so the side of the lowest rank is the one that the others may be
/// waiting for.
using Rank = std::uint64_t;

constexpr Rank rank_at(Address address) { return Rank{address} << 32; }
constexpr Rank rank_within_call(Address call) { return rank_at(call) + 1; }
/// A side that repeats a loop waits after its last instruction, and so keeps step with the others in it.
constexpr Rank rank_after(const Loop& loop) { return rank_at(loop.last) + (UINT32_MAX - loop.first); }

/// The shots of a group that are at the same instruction, with all that is theirs alone. None of it is on the
/// C++ stack, so a side can be copied, paused and resumed.
struct Side {
    struct Frame {
        Address call;
        std::uint32_t base;
    };

    /// While it waits.
    lanes::Mask lanes;
    Address next = 0;
    Rank rank = 0;
    /// It must run its instruction before it meets anyone.
    bool is_midway = false;
    /// Where it last parted from others.
    Address parted_at = 0;

    /// The current call's registers, from `base` up to `top`. Only a wide group keeps `top`.
    std::uint32_t base = 0;
    std::uint32_t top = 0;
    lanes::Cells registers;
    /// The first `depth` are the calls in progress.
    std::vector<Frame> frames;
    std::size_t depth = 0;

    /// For `Results::output`.
    std::size_t next_record = 0;
    quantum::SideState quantum;
    std::vector<std::shared_ptr<Local>> locals;
};

/// By their calls and then their ranks. The lesser is further behind.
std::strong_ordering compare(const Side& a, const Side& b);
/// Drops those that are as if never used.
bool have_equal_locals(Side& a, Side& b);

}  // namespace hugrun::vm
