#pragma once

#include <unordered_map>

#include "runtime/analysis/estimate/trial.hpp"
#include "runtime/lanes/mask.hpp"

namespace hugrun::estimation {

/// Gives each lane of a group the faults of its trial. A site costs what its faults do, and what it takes to
/// compare its mask with that of the site before.
class FaultPlacer {
  public:
    struct Hit {
        lanes::Lane lane;
        std::uint32_t choice;
        bool is_coin;
        /// The caller writes the effect that it chooses here.
        Fault* fault;
    };

    /// Starts a group, in which lane i runs trial i. The trials' shots must be numbered.
    void start(std::span<Trial> trials, Word seed);
    /// Returns the lanes of the mask that are struck at this site, each once. The next call overwrites them.
    /// The coin strikes with its probability in the lanes that get no fault.
    std::span<const Hit> at_site(Word position, double fault_probability, double coin_probability,
                                 const lanes::Mask& mask);
    /// Ends the group, and fills in the lengths of the trials' paths.
    void finish();

  private:
    /// Time is counted in units of 2^-96. Sums are then exact, so a shot does not depend on its group.
    using Ticks = __int128_t;

    /// The group's clock runs at every site, and a lane's stands still at those that the lane does not pass.
    struct LaneClock {
        /// This is how far the lane is behind the group, not counting the time since `paused_at`.
        Ticks lag;
        Ticks paused_at;
        Ticks next_fault;
        std::size_t times_used;
        Random random;
        /// Coins are keyed by this and their positions, so a shot that is replayed has the same ones.
        Word coin_seed;
        /// The lane's latest hit was at this site, and has this index.
        std::uint64_t hit_site;
        std::size_t hit_index;
    };
    /// The fixed faults at one position form a list.
    struct FixedFault {
        lanes::Lane lane;
        std::int32_t index;
        std::int32_t next;
    };

    void place_faults(Word position, double probability, const lanes::Mask& mask);
    void follow(const lanes::Mask& mask);
    void draw_next_fault(lanes::Lane lane);
    void set_alarm(lanes::Lane lane);
    void place_due_faults(lanes::Lane lane, Word position, double hazard, Ticks end);
    void strike(lanes::Lane lane, const Fault& fault, std::vector<Fault>& record);

    std::span<Trial> trials_;
    std::vector<LaneClock> clocks_;
    Ticks now_ = 0;
    /// A running lane's alarm is just before its next fault, by the group's clock. A paused lane's is never.
    /// No alarm is earlier than the entry for its 64 lanes, and none of those is earlier than the last
    /// member.
    std::vector<double> alarms_;
    std::vector<double> earliest_in_word_;
    double earliest_ = 0;
    /// These are the lanes of the latest site. The words outside the range are zero.
    std::vector<Word> running_;
    std::uint32_t running_begin_ = 0;
    std::uint32_t running_end_ = 0;

    std::unordered_map<Word, std::int32_t> first_fixed_;
    std::vector<FixedFault> fixed_;
    std::uint64_t sites_ = 0;
    std::vector<Hit> hits_;
};

}  // namespace hugrun::estimation
