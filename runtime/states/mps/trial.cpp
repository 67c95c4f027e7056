#include "runtime/states/mps/trial.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/states/context.hpp"

namespace hugrun::quantum::mps {

Trial::Trial(const Context& context) : lanes_(context.lanes) {}

bool Trial::suits(std::size_t rotations, std::size_t superposed) {
    // Narrower programs have the state vector. Those with fewer rotations are mostly Clifford gates, which
    // cost the near-Clifford simulator next to nothing.
    constexpr std::size_t kLeastQubits = 25;
    return superposed >= kLeastQubits && 2 * rotations >= superposed;
}

void Trial::offer(std::size_t differing_lanes, std::size_t group_size, std::size_t magic,
                  std::size_t rotations) {
    constexpr double kSecondsPerAmplitude = 1e-9;
    constexpr double kLeastSeconds = 2e-3;
    const double seconds = std::ldexp(kSecondsPerAmplitude * static_cast<double>(rotations * differing_lanes),
                                      static_cast<int>(magic));
    const double per_lane = seconds / static_cast<double>(group_size);
    if (seconds < kLeastSeconds || per_lane < 4 * seconds_per_lane_ || !can_start_again || !can_start_again())
        return;
    // Beside so much work of its own, a shot gains little from its group.
    constexpr double kHeavySeconds = 1e-4;
    is_on_ = true;
    is_for_one_side_ = !lanes_.is_alone && per_lane > kHeavySeconds;
    seconds_per_lane_ = per_lane;
    // With a larger bond, one site has more entries than the vectors that it replaces.
    most_bond_ = std::size_t{4} << std::min<std::size_t>(magic / 2, 16);
    throw Begins();
}

void Trial::offer_early(const lanes::Lanes& lanes, std::size_t superposed, std::size_t magic,
                        std::size_t rotations, double last_half_turns) {
    // Even a shallow circuit of this kind gives each shot vectors of about this many qubits.
    constexpr std::size_t kUsualMagic = 7;
    if (!suits(rotations / 3, superposed) || 2 * magic < superposed ||
        std::remainder(last_half_turns, 0.25) == 0 || seconds_per_lane_ > 0)
        return;
    offer(lanes.active.count(), lanes.size(), kUsualMagic, rotations);
}

void Trial::end() {
    is_on_ = false;
    if (std::exchange(is_for_one_side_, false)) throw lanes::TooWide{1};
}

void Trial::forget() {
    is_on_ = is_for_one_side_ = false;
    seconds_per_lane_ = 0;
}

void Trial::start_group(std::size_t lanes) { seconds_left_ = seconds_per_lane_ * static_cast<double>(lanes); }

void Trial::charge(double seconds, std::size_t bond) {
    // Ending the trial is not allowed once the group cannot be run again.
    if (is_on_ && ((seconds_left_ -= seconds) < 0 || bond > most_bond_) && can_start_again()) throw Ends();
}

}  // namespace hugrun::quantum::mps
