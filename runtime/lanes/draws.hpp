#pragma once

#include "runtime/lanes/lanes.hpp"

namespace hugrun::lanes {

/// Returns 128 random bits from Philox4x32-10. Every draw starts here, from the seed, the position of the
/// random op and the index of a *tile*, which is an aligned range of shots. No generator keeps a state, so a
/// shot draws the same numbers in any group and on any thread.
std::array<Word, 2> random_block(Word seed, Word position, Word tile);

/// The number of consecutive positions that one call of `Draws::below` may use.
inline constexpr Word kPositionsPerDraw = 32;

/// The probability of a fault, with a table that makes the cost of drawing proportional to the number of
/// faults and not to the number of shots.
class Rate {
  public:
    explicit Rate(double probability = 0);

    explicit operator bool() const { return !thresholds_.empty(); }
    double probability() const { return probability_; }

  private:
    friend class Draws;

    double probability_;
    /// The logarithm of a tile's size, which is chosen so that a tile expects four to eight faults.
    unsigned tile_bits_ = 0;
    /// Entry k is the probability that a tile has more than k faults, times 2^64.
    std::vector<Word> thresholds_;
};

struct DrawKernels;

/// Draws random outcomes and faults for the lanes of a group.
class Draws {
  public:
    /// A lane that a fault strikes.
    struct Hit {
        Lane lane;
        /// A uniform random number, with which the caller chooses among the fault's outcomes.
        std::uint32_t choice;
    };

    /// By default it uses the fastest kernels that the processor can run. All give the same draws.
    Draws(const Lanes& lanes, Word seed, const DrawKernels* kernels = nullptr);

    /// Returns the lanes of `mask` whose uniform random number at this position is below `probability`. The
    /// numbers of 64 shots are drawn together, one binary digit at a time, until all comparisons are decided.
    Mask below(Word position, double probability, const Mask& mask) const;
    /// Compares the same numbers with a probability for each lane. It sets the bit in `ones` of each listed
    /// lane whose number is below its probability, and leaves the other bits alone. It is fastest if the
    /// lanes ascend.
    void below(Word position, std::span<const Lane> lanes, std::span<const double> probabilities,
               Word* ones) const;

    /// Returns the active lanes that the fault strikes, each at most once. The next call overwrites the list.
    std::span<const Hit> hits(Word position, const Rate& rate);

  private:
    Word below_in_tile(Word position, Word threshold, Word tile, Word undecided) const;
    /// Writes the hits in one tile's active lanes, and returns their end.
    Hit* hits_in_tile(Word position, const Rate& rate, Word tile, Hit* out) const;

    const Lanes& lanes_;
    Word seed_;
    const DrawKernels* kernels_;
    std::vector<Hit> hits_;
};

}  // namespace hugrun::lanes
