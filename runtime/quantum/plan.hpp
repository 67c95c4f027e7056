#pragma once

#include <span>

#include "runtime/quantum/fusion.hpp"

namespace hugrun::quantum {

/// One trip through memory. A *tile* is the amplitudes whose indices differ only in the `local` bits. Each is
/// fetched once, and gets all the steps, whose targets are local, while it is in fast memory.
struct Pass {
    std::uint64_t local;
    std::vector<const Step*> steps;
};

struct TileShape {
    /// How many bits are local.
    unsigned bits;
    /// The lowest so many always are, which makes a tile of long runs.
    unsigned run_bits;
};

/// Tells the steps that can go before some others, which are held back, from those that cannot.
class Precedence {
  public:
    bool allows(const Step& step, std::uint64_t reads) const {
        return ((step.target & (written_ | read_)) | (reads & written_)) == 0;
    }
    void hold_back(const Step& step, std::uint64_t reads) {
        written_ |= step.target;
        read_ |= reads;
    }
    bool allows_none(std::uint64_t targets) const { return (targets & ~(written_ | read_)) == 0; }

  private:
    std::uint64_t written_ = 0;
    std::uint64_t read_ = 0;
};

/// Few passes that do the steps, for indices of so many bits. The product of a pass's scales stays above
/// 2^-64.
std::vector<Pass> plan_passes(std::span<const Step> steps, unsigned bits, TileShape shape);

}  // namespace hugrun::quantum
