#include "runtime/quantum/fallback.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/memory.hpp"
#include "runtime/states/context.hpp"
#include "runtime/states/mps/fidelity.hpp"

namespace hugrun::quantum {

// Selene's state files hold the whole register as a vector, so a run that writes them has no other choice.
Fallback::Fallback(Context& context)
    : trial(context.kept<mps::Trial>()),
      options_(context.options),
      is_possible_(options_.simulator == Simulator::Auto && !options_.output_state &&
                   !mps::truncates(options_)) {}

void Fallback::start_group(std::size_t lanes) {
    if (lanes == 1) {
        starts_as_mps_ = false;
        trial.forget();
    }
    refusals_.clear();
    traced_ = traced_before_ = 0;
}

void Fallback::start_attempt(std::size_t lanes) {
    traced_before_ = std::max(traced_before_, std::exchange(traced_, 0));
    trial.start_group(lanes);
}

bool Fallback::try_again(const NoRoom& refusal, bool can_run_again) {
    if (trial.is_on() && can_run_again) {
        trial.end();
        return true;
    }
    refusals_.push_back(refusal);
    if (!is_possible_ || !can_run_again || refusals_.size() > 1) return false;
    starts_as_mps_ = !starts_as_mps_;
    return true;
}

std::size_t Fallback::qubits_seen() const { return std::ranges::max(refusals_, {}, &NoRoom::qubits).qubits; }

std::string Fallback::explain(std::size_t qubits) const {
    const NoRoom& last = refusals_.back();
    const bool is_mps = last.simulator == Simulator::Mps;
    if (refusals_.size() > 1) {
        return refusals_[is_mps ? 0 : 1].reason(qubits) + "; " + refusals_[is_mps ? 1 : 0].reason(qubits);
    }
    std::string text = last.reason(qubits);
    if (is_mps) {
        if (std::ldexp(16, static_cast<int>(qubits)) <= static_cast<double>(memory_limit()))
            text += "; the simulator statevector holds it exactly";
    } else if (is_possible_) {
        text += "; choose the simulator mps, since this shot's side effects keep auto from trying it";
    } else if (!options_.output_state) {
        text += "; the simulator auto also tries others, which may hold it";
    }
    return text;
}

}  // namespace hugrun::quantum
