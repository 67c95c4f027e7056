#ifndef HUGRUN_DECODERS_SCHEDULE
#define HUGRUN_DECODERS_SCHEDULE

// The course of one decode, for both the host and the device.

#ifdef __CUDACC__
#define HUGRUN_ANYWHERE __device__
#else
#define HUGRUN_ANYWHERE
#endif

namespace hugrun::decoders {

enum class Osd : unsigned { None, Zero, Exhaustive, CombinationSweep };

/// A decode is a relay of *legs*. Each starts its messages afresh, remembers the last leg's beliefs, and ends
/// when they explain the syndrome. Plain belief propagation is one leg.
struct Schedule {
    bool is_sum_product = false;
    /// Min-sum's messages are scaled by this. With 0, the scale is 1 - 2^-i in iteration i.
    float scale = 1;
    float clip = 0;
    unsigned legs = 1;
    /// The most iterations in the first leg, and in each later one.
    unsigned first_iterations = 1;
    unsigned iterations = 1;
    unsigned iterations_per_check = 1;
    /// The lightest of this many solutions is taken.
    unsigned solutions = 1;
    Osd osd = Osd::None;
    unsigned osd_order = 0;
    /// Whether OSD orders the faults by the least belief that each had in any iteration, and not by the last.
    /// This needs OSD, and only one leg.
    bool orders_by_least = false;
};

/// How far a decode has come.
struct Progress {
    enum class Next : unsigned { Iteration, Leg, End };

    HUGRUN_ANYWHERE float scale(const Schedule& schedule) const {
        if (schedule.scale != 0) return schedule.scale;
        return 1 - 0.5F / static_cast<float>(1U << (iteration < 30 ? iteration : 30));
    }

    /// Whether the iteration that has just run may end its leg with a solution.
    HUGRUN_ANYWHERE bool is_checked(const Schedule& schedule) const {
        return is_last(schedule) || (iteration + 1) % schedule.iterations_per_check == 0;
    }

    /// Counts a solution, and says whether it is the best so far.
    HUGRUN_ANYWHERE bool accept(long long weight) {
        if (solutions++ > 0 && weight >= best_weight) return false;
        best_weight = weight;
        return true;
    }

    HUGRUN_ANYWHERE Next advance(const Schedule& schedule, bool is_solved) {
        if (!is_solved && !is_last(schedule)) {
            ++iteration;
            return Next::Iteration;
        }
        iteration = 0;
        return ++leg == schedule.legs || solutions == schedule.solutions ? Next::End : Next::Leg;
    }

    HUGRUN_ANYWHERE bool is_last(const Schedule& schedule) const {
        return iteration + 1 == (leg == 0 ? schedule.first_iterations : schedule.iterations);
    }

    unsigned leg = 0;
    unsigned iteration = 0;
    unsigned solutions = 0;
    long long best_weight = 0;
};

}  // namespace hugrun::decoders

#endif
