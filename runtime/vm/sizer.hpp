#pragma once

#include "runtime/vm/group_runner.hpp"

namespace hugrun::vm {

/// Chooses how many shots run together. A shot's results do not depend on that, so a group that goes badly is
/// given up and run again in narrower ones.
///
/// The widest group is tried first, and is given up only if its own work shows that width does not pay (see
/// `Pace`). From then on the width with the lowest measured cost for each shot is used. Another is tried when
/// the most that this could waste is a small part of what the rest of the run will take.
class Sizer {
  public:
    /// With `is_fixed`, only memory and panics make a group narrower than `most`.
    Sizer(std::uint32_t most, bool is_fixed, std::function<double()> thread_clock = thread_seconds);

    /// Starts with groups of at most this many shots, for a run whose shots are known to share little. Wider
    /// ones are still tried later.
    void start_narrow(std::uint64_t size);

    /// Returns the next group, of at most `available` shots. The run has `remaining` more in all.
    Task plan(std::uint64_t first_shot, std::uint64_t available, std::uint64_t remaining) const;
    /// Notes how a group went. This thread can expect to run `remaining` more shots.
    void record(const Task& task, const Outcome& outcome, Clock::duration took, std::uint64_t remaining);
    /// Must be called on the thread that goes on with a copy of another thread's sizer.
    void restart_clock();

    /// Returns how many shots to take on at once: a group, or a millisecond's worth of narrow ones.
    std::uint64_t shots_to_claim() const;

  private:
    struct Width {
        std::uint32_t size;
        /// These add up the groups that were timed, with the older ones counting for less.
        double seconds = 0;
        double shots = 0;
        /// Whether its last group was given up, so that it costs at least what is known.
        bool was_too_slow = false;
        bool is_work_shared = false;
        std::uint64_t samples = 0;

        bool is_known() const { return shots > 0; }
        double cost() const { return seconds / shots; }
    };

    /// Returns the index of the cheapest known width below this index, if any is known.
    std::optional<std::size_t> cheapest(std::size_t below) const;
    void narrow_to(std::uint32_t most);
    void add_sample(const Outcome& outcome);
    void choose(double remaining);
    /// These three return a width whose cost is not known and is worth finding out.
    std::optional<std::size_t> promising_wider(std::size_t best) const;
    std::optional<std::size_t> affordable_wider(std::size_t best, double remaining) const;
    std::optional<std::size_t> affordable_narrower(std::size_t best, double remaining) const;

    /// They are in ascending order, and the first is a single shot.
    std::vector<Width> widths_;
    bool is_fixed_;
    std::function<double()> thread_clock_;
    std::size_t current_;
    /// How many shots a thread takes on at least, while their cost is not known.
    std::uint32_t least_claim_ = 8;

    /// Short groups are timed several at once.
    double sample_seconds_ = 0;
    double sample_shots_ = 0;
    double sample_start_ = 0;
    /// How long the last group that found itself too slow had run.
    double given_up_seconds_ = 0;
    /// Since the costs of the other widths were last forgotten: the time without trials, and what trials
    /// wasted.
    double round_seconds_ = 0;
    double wasted_seconds_ = 0;

    /// One of the next `suspects_left_` shots panics, probably `suspect_`.
    std::uint64_t suspect_ = 0;
    std::uint64_t suspects_left_ = 0;
    std::uint32_t suspects_most_ = 0;
};

}  // namespace hugrun::vm
