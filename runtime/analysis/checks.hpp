#pragma once

#include <set>

#include "runtime/analysis/symbolic_state.hpp"
#include "runtime/analysis/timeline.hpp"
#include "runtime/analysis/tracer.hpp"

namespace hugrun::analysis {

/// Says which single path a trace takes through a program's *checks*. A check is a branch on measurements
/// whose two arms are not one circuit, as when one arm prepares a state again or exits.
struct Route {
    /// The branches that are checks.
    std::set<CallStack> sites;
    /// The value to assume for a site's condition, where that is random without noise.
    std::map<CallStack, bool> random_values;
    /// The chance that another random condition takes the value that it has when all measurements give 0.
    double chance_of_zeros = 0.5;
    std::uint64_t seed = 0;

    // These two make an attempt fail.

    /// The measurements that report the wrong bit.
    std::vector<std::uint32_t> misread;
    /// The number of a random check that goes the other way.
    std::optional<std::size_t> overruled;

    /// After a decoder's call that is at least this step, gates are skipped, so that the later calls are seen
    /// even if those gates are not Clifford.
    std::size_t last_step_with_gates = SIZE_MAX;
};

/// One time that a trace passes a check.
struct Check {
    /// An element of `Route::sites`.
    const CallStack* site;
    Places::Id place;
    /// How many steps of the timeline come before it.
    std::size_t step;
    Bit condition;
    bool value;
    /// Whether either value was possible without noise.
    bool is_random;
};

/// A condition as a Boolean circuit on parities of measurements, which are its *inputs*.
class Condition {
  public:
    /// Throws `Error` if the bit depends on anything but measurements.
    Condition(const Symbols& symbols, Bit bit);

    std::vector<Parity> inputs;

    /// Evaluates the circuit on any values, given a function like `Bits::choose` for them.
    template <class Choose>
    Bit evaluate(std::span<const Bit> input_values, const Choose& choose) const {
        std::vector<Bit> values = {kFalse};
        const auto value_of = [&](Wire wire) { return values[wire / 2] ^ (wire & 1); };
        for (const auto& [input, operands] : gates_) {
            values.push_back(
                input ? input_values[*input]
                      : choose(value_of(operands[0]), value_of(operands[1]), value_of(operands[2])));
        }
        return value_of(result_);
    }
    /// Evaluates it on constants.
    bool evaluate(std::span<const Bit> input_values) const;

  private:
    /// A wire is twice its gate's number, counted from 1, plus 1 if it is negated. The wire 0 is false.
    using Wire = std::uint32_t;
    /// An input, or else a choice between earlier wires.
    struct Gate {
        std::optional<std::size_t> input;
        std::array<Wire, 3> operands = {};
    };

    std::vector<Gate> gates_;
    Wire result_ = 0;
};

/// Decides the checks of a trace. It simulates the timeline without noise, for all random outcomes at once.
class Checks {
  public:
    /// Both must outlive this.
    Checks(Timeline& timeline, const Route& route) : timeline_(timeline), route_(route), state_(noiseless_) {}

    std::vector<Check> passed;

    /// Returns nothing if the place is not one of the route's sites. `advice` is as for `Tracer::decide`.
    std::optional<bool> decide(const CallStack& place, Bit condition, std::optional<bool> advice);

    // These are for a finished trace.

    /// Rewrites the bits that are output and enqueued, using what the checks have established. So a parity
    /// that is certain in the shots that pass random checks becomes certain in the circuit, which has no
    /// checks.
    void restate_outputs();
    /// Returns a parity that is equal to this one in the shots that pass, and has no part in the random
    /// outcomes that checks have fixed.
    Parity restated(const Parity& parity);
    /// Returns the parity's value in one noiseless shot that passes.
    bool example_value(const Parity& parity);
    /// Returns whether the parity has one value in all the shots of the circuit without noise.
    bool is_certain(const Parity& parity) { return is_constant(value_of(parity)); }
    /// Returns whether the check passes for the one value of each random input that `restated` assumes. If
    /// many values pass, a fault that changes a random input is neither accepted nor rejected.
    bool fixes_its_outcomes(const Check& check) const { return !loose_.contains(check.condition); }

  private:
    /// A parity that is 0 in the shots that pass, with its value as a sum of random variables.
    struct Constraint {
        Parity parity;
        Bit value;
    };

    void catch_up();
    Bit value_of(const Parity& parity);
    Bit value_of(const Condition& condition);
    bool choose_value(const CallStack& site, const Condition& condition, std::optional<bool> advice) const;
    void assume(const Condition& condition, Bit accepted);
    Constraint reduced(Constraint constraint);
    Bit simplified(Bit bit);

    Timeline& timeline_;
    const Route& route_;
    /// The variables of these bits are random outcomes.
    Bits noiseless_;
    SymbolicState state_;
    std::size_t steps_done_ = 0;
    std::vector<Bit> outcomes_;  // By measurement.
    /// The random outcomes for which all checks so far go as they did, and those that meet the constraints.
    Bit assumed_ = kTrue;
    Bit constrained_ = kTrue;
    std::map<Bits::Variable, Constraint> constraints_;  // By the highest variable of the value.
    std::set<Bit> loose_;
    std::unordered_map<Bit, bool> decided_;
    std::optional<std::vector<Bits::Variable>> example_;
};

}  // namespace hugrun::analysis
