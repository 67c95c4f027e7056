#pragma once

#include "runtime/analysis/timeline.hpp"

namespace hugrun::analysis {

/// The outcomes of some thousands of shots of a finished timeline, with no noise. All its flips are parities.
class NoiselessShots {
  public:
    explicit NoiselessShots(const Timeline& timeline);

    /// Returns the share of the shots in which a bit that depends only on measurements is true. That of a
    /// parity is exact: 0, 1/2 or 1.
    double share(Bit bit) const;

  private:
    static constexpr std::uint32_t kShots = 4096;
    using Row = std::array<Word, kShots / 64>;

    Row row_of(const Parity& parity) const;

    const Timeline& timeline_;
    std::vector<Row> outcomes_;  // By measurement.
};

}  // namespace hugrun::analysis
