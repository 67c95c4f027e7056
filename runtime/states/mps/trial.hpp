#pragma once

#include <cstddef>
#include <functional>

namespace hugrun::lanes {
class Lanes;
}
namespace hugrun::quantum {
class Context;
}

namespace hugrun::quantum::mps {

/// A wide circuit of many rotations may fit the near-Clifford simulator, and yet run far faster as a matrix
/// product state. So `auto` gives that a *trial*: the group starts again as one, and goes back if that takes
/// as much work as it was meant to save. Each thread has one of these, from `Context::kept`.
class Trial {
  public:
    /// These two are thrown to start the group again, as a matrix product state or as it was before.
    struct Begins {};
    struct Ends {};

    explicit Trial(const Context& context);

    /// Returns whether the running group could be started again. Without this, there are no trials.
    std::function<bool()> can_start_again;

    /// Returns whether a state with so many waiting rotations and qubits in superposition may call `offer`.
    static bool suits(std::size_t rotations, std::size_t superposed);
    /// Throws `Begins` if these lanes are about to apply their rotations to vectors of `magic` qubits, and
    /// that is enough work for a trial: a few milliseconds, and much more than the last trial was given.
    void offer(std::size_t differing_lanes, std::size_t group_size, std::size_t magic, std::size_t rotations);
    /// Makes a small offer before any measurement, if the waiting rotations look like Trotter steps or a
    /// variational circuit: many for each qubit, entangling `magic` of them, the last by no multiple of a T
    /// gate.
    void offer_early(const lanes::Lanes& lanes, std::size_t superposed, std::size_t magic,
                     std::size_t rotations, double last_half_turns);

    bool is_on() const { return is_on_; }
    /// Gives a group of this size its allowance of work.
    void start_group(std::size_t lanes);
    /// Counts work, in estimated seconds, and throws `Ends` if it is too much or a bond is too large.
    void charge(double seconds, std::size_t bond);
    /// Ends the trial. Throws `lanes::TooWide` if it was for one side's heavy work, since the other sides may
    /// be what failed. Single shots then each get the simulator that suits them.
    void end();
    /// Ends the trial, and lets the next offer be as small as the first.
    void forget();

  private:
    const lanes::Lanes& lanes_;
    bool is_on_ = false;
    bool is_for_one_side_ = false;
    double seconds_per_lane_ = 0;
    double seconds_left_ = 0;
    std::size_t most_bond_ = 0;
};

}  // namespace hugrun::quantum::mps
