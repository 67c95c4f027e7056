#pragma once

#include "runtime/vm/group.hpp"

namespace hugrun::vm {

/// Chooses how many shots run together. A shot's results do not depend on that, so a group that goes badly is
/// given up and run again in narrower ones.
///
/// The widest group is tried first. Unless it is far faster than single shots, a few widths are timed, now
/// and then, and the fastest is used. So a program whose shots all diverge runs about as it would shot by
/// shot.
class Sizer {
  public:
    /// With `is_fixed`, only memory and panics make a group narrower than `most`.
    Sizer(std::uint32_t most, bool is_fixed);

    /// The next group, of at most `available` shots. The run has `remaining` more in all.
    Task plan(std::uint64_t first_shot, std::uint64_t available, std::uint64_t remaining);
    void record(const Task& task, const Outcome& outcome, Clock::duration took);

    /// How many shots to take on: a group, or a millisecond's worth of narrow ones.
    std::uint64_t appetite() const;

  private:
    struct Level {
        std::uint32_t size;
        /// Seconds a shot; 0 if not known.
        double cost = 0;
    };

    std::size_t best() const;
    void advance(std::uint64_t remaining);

    std::vector<Level> levels_;  // From one shot up.
    bool is_fixed_;
    bool is_first_ = true;
    std::size_t level_;
    /// Whether `level_` is being timed, for how long it has been, and with how many shots.
    bool is_probing_ = true;
    double probe_time_ = 0;
    double probe_shots_ = 0;
    /// The time that the last round of probes took, and the time since.
    double round_time_ = 0;
    double steady_time_ = 0;

    /// One of the next `suspects_left_` shots panics, probably `suspect_`.
    std::uint64_t suspect_ = 0;
    std::uint64_t suspects_left_ = 0;
    std::uint32_t suspects_most_ = 0;
};

}  // namespace hugrun::vm
