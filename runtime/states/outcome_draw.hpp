#pragma once

#include <functional>

#include "runtime/lanes/draws.hpp"

namespace hugrun::quantum {

/// Decides the outcomes of one measurement, from the probabilities that a state gives it.
///
/// An outcome is 1 if the shot's uniform number at the measurement's position is below its probability. So
/// every simulator gives a shot the same outcomes, but for rounding.
class OutcomeDraw {
  public:
    /// Is asked at most once, if some lane could give either outcome, and may choose it for all such lanes.
    using Chooser = std::function<std::optional<bool>()>;

    /// `replayed` is the outcome that a replay demands. The methods throw `Error` if that is impossible.
    OutcomeDraw(const lanes::Draws& draws, Word position, std::optional<bool> replayed, Chooser chooser = {})
        : draws_(draws), position_(position), replayed_(replayed), chooser_(std::move(chooser)) {}

    /// Returns those of the lanes whose outcome is 1, which has this probability in all of them.
    lanes::Mask ones(double probability, const lanes::Mask& lanes) {
        return draws_.below(position_, decided(probability), lanes);
    }

    /// Returns the probability to draw with: the one given, or 0 or 1 if the outcome is not left to chance.
    double decided(double probability) {
        return replayed_ || chooser_ || chosen_ ? forced(probability) : probability;
    }
    const lanes::Draws& draws() const { return draws_; }
    Word position() const { return position_; }

  private:
    double forced(double probability);

    const lanes::Draws& draws_;
    Word position_;
    std::optional<bool> replayed_;
    Chooser chooser_;
    std::optional<bool> chosen_;
};

}  // namespace hugrun::quantum
