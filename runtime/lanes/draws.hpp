#pragma once

#include "runtime/lanes/lanes.hpp"

namespace hugrun::lanes {

/// Philox4x32-10. Every draw comes from here, keyed by the seed, the position of the random op and an aligned
/// tile of shots. Nothing draws from a stream, so a shot is the same whichever shots run beside it.
std::array<Word, 2> random_block(Word seed, Word position, Word tile);

/// How many positions, from its own on, `Draws::below` uses.
inline constexpr Word kPositionsPerDraw = 32;

/// The probability of a fault, prepared so that drawing costs what the faults do, and not what the shots do.
class Rate {
  public:
    explicit Rate(double probability = 0);

    explicit operator bool() const { return !thresholds_.empty(); }
    double probability() const { return probability_; }

  private:
    friend class Draws;

    double probability_;
    unsigned tile_bits_ = 0;        // A tile expects four to eight faults.
    std::vector<Word> thresholds_;  // The binomial distribution of their number, summed and scaled to 2^64.
};

class Draws {
  public:
    struct Hit {
        Lane lane;
        /// Uniform over 32 bits, for choosing what happens.
        std::uint32_t choice;
    };

    Draws(const Lanes& lanes, Word seed) : lanes_(lanes), seed_(seed) {}

    /// The lanes of `mask` whose uniform number at this position is below `probability`. The numbers are
    /// drawn a bit at a time, 64 shots at once, until all are decided.
    Mask below(Word position, double probability, const Mask& mask) const;

    /// The active lanes that the fault strikes, each at most once. Valid until the next call.
    const std::vector<Hit>& hits(Word position, const Rate& rate);

  private:
    Word below_in_tile(Word position, Word threshold, Word tile, Word undecided) const;

    const Lanes& lanes_;
    Word seed_;
    std::vector<Hit> hits_;
};

}  // namespace hugrun::lanes
