#include "runtime/states/outcome_draw.hpp"

#include "extension/fail.hpp"

namespace hugrun::quantum {

double OutcomeDraw::forced(double probability) {
    // An outcome that is less likely than this comes from rounding.
    constexpr double kLeastProbability = 1e-10;
    if (replayed_) {
        if (const double chance = *replayed_ ? probability : 1 - probability; chance < kLeastProbability) {
            fail(Code::InvalidOption, "the replay asks for the outcome {}, whose probability is {:.3g}",
                 *replayed_ ? 1 : 0, chance);
        }
        return *replayed_ ? 1 : 0;
    }
    if (probability < kLeastProbability || 1 - probability < kLeastProbability) return probability;
    if (chooser_) chosen_ = std::exchange(chooser_, nullptr)();
    if (!chosen_) return probability;
    return *chosen_ ? 1 : 0;
}

}  // namespace hugrun::quantum
