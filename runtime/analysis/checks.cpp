#include "runtime/analysis/checks.hpp"

#include "extension/fail.hpp"

namespace hugrun::analysis {

using quantum::Pauli;

Condition::Condition(const Symbols& symbols, Bit bit) {
    std::unordered_map<Bit, Wire> wires = {{kFalse, 0}};  // Of bits that are not negated.
    const auto plain = [](Bit each) { return each & ~Bit{1}; };
    const auto wire_of = [&](Bit each) { return wires.at(plain(each)) | (each & 1); };
    for (std::vector<Bit> waiting = {plain(bit)}; !waiting.empty();) {
        const Bit next = waiting.back();
        if (wires.contains(next)) {
            waiting.pop_back();
            continue;
        }
        if (const auto operands = is_lost(next) ? std::nullopt : symbols.bits.derivation(next)) {
            const std::size_t before = waiting.size();
            for (const Bit operand : *operands) {
                if (!wires.contains(plain(operand))) waiting.push_back(plain(operand));
            }
            if (waiting.size() > before) continue;
            gates_.push_back(
                {std::nullopt, {wire_of((*operands)[0]), wire_of((*operands)[1]), wire_of((*operands)[2])}});
        } else if (std::optional<Parity> parity = symbols.parity(next)) {
            gates_.push_back({inputs.size()});
            inputs.push_back(*std::move(parity));
        } else {
            fail(Code::NotExpressible,
                 "a condition that changes the circuit is no function of measurements: {}",
                 symbols.obstacle(next));
        }
        wires[next] = static_cast<Wire>(2 * gates_.size());
    }
    result_ = wire_of(bit);
}

bool Condition::evaluate(std::span<const Bit> input_values) const {
    return evaluate(input_values, [](Bit choice, Bit yes, Bit no) { return choice == kTrue ? yes : no; }) ==
           kTrue;
}

void Checks::catch_up() {
    for (; steps_done_ < timeline_.steps.size(); ++steps_done_) {
        for (const auto& [qubit, flip] : timeline_.gaps[steps_done_].flips) {
            state_.flip(Pauli::X, qubit, value_of(Condition(timeline_.symbols, flip.x)));
            state_.flip(Pauli::Z, qubit, value_of(Condition(timeline_.symbols, flip.z)));
        }
        const Step& step = timeline_.steps[steps_done_];
        const auto [a, b] = step.qubits;
        if (step.kind == Step::Kind::Gate) state_.apply(step.gate, a);
        if (step.kind == Step::Kind::Controlled) state_.apply(step.pauli, a, b);
        if (step.kind == Step::Kind::Reset) state_.reset(a);
        if (step.kind != Step::Kind::Measure) continue;
        const bool is_misread = std::ranges::count(route_.misread, outcomes_.size()) > 0;
        const Bit outcome = step.is_herald ? kFalse : state_.measure(a);
        outcomes_.push_back(is_misread ? negated(outcome) : outcome);
    }
}

Bit Checks::value_of(const Parity& parity) {
    Bit sum = parity.is_inverted ? kTrue : kFalse;
    for (const std::uint32_t each : parity.measurements)
        sum = noiseless_.differ_exactly(outcomes_[each], sum);
    return sum;
}

Bit Checks::value_of(const Condition& condition) {
    std::vector<Bit> values;
    for (const Parity& input : condition.inputs) values.push_back(value_of(input));
    return condition.evaluate(values,
                              [&](Bit a, Bit b, Bit c) { return noiseless_.choose_exactly(a, b, c); });
}

bool Checks::choose_value(const CallStack& site, const Condition& condition,
                          std::optional<bool> advice) const {
    if (const auto found = route_.random_values.find(site); found != route_.random_values.end())
        return found->second;
    if (advice) return *advice;
    std::vector<Bit> zeros;
    for (const Parity& input : condition.inputs) zeros.push_back(input.is_inverted ? kTrue : kFalse);
    const double drawn = static_cast<double>(mix(route_.seed, passed.size())) * 0x1p-64;
    return condition.evaluate(zeros) == (drawn < route_.chance_of_zeros);
}

std::optional<bool> Checks::decide(const CallStack& place, Bit condition, std::optional<bool> advice) {
    const auto site = route_.sites.find(place);
    if (site == route_.sites.end()) return std::nullopt;
    catch_up();
    const Condition circuit(timeline_.symbols, condition);
    const Bit holds = value_of(circuit);
    bool value = noiseless_.both_exactly(assumed_, holds) != kFalse;
    const bool is_random = value && noiseless_.both_exactly(assumed_, negated(holds)) != kFalse;
    if (is_random) value = choose_value(*site, circuit, advice) != (route_.overruled == passed.size());
    const Bit accepted = value ? holds : negated(holds);
    if (is_random) assume(circuit, accepted);
    if (noiseless_.both_exactly(constrained_, negated(accepted)) != kFalse) loose_.insert(condition);
    passed.push_back({&*site, timeline_.symbols.here(), timeline_.steps.size(), condition, value, is_random});
    decided_[condition] = value;
    decided_[negated(condition)] = !value;
    return value;
}

/// Keeps only the random outcomes that are accepted, and makes a constraint of each input that this fixes.
void Checks::assume(const Condition& condition, Bit accepted) {
    assumed_ = noiseless_.both_exactly(assumed_, accepted);
    for (Parity input : condition.inputs) {
        if (noiseless_.both_exactly(assumed_, value_of(input)) != kFalse)
            input.is_inverted = !input.is_inverted;
        const Bit value = value_of(input);
        if (noiseless_.both_exactly(assumed_, value) != kFalse || !noiseless_.terms(value)) continue;
        const Constraint rest = reduced({input, value});
        if (is_constant(rest.value)) continue;
        constraints_.emplace(noiseless_.top(rest.value), rest);
        constrained_ = noiseless_.both_exactly(constrained_, negated(value));
    }
}

/// Adds constraints until the value has none of their highest variables.
Checks::Constraint Checks::reduced(Constraint constraint) {
    for (Bit lower = constraint.value; !is_constant(lower);) {
        const Bits::Variable variable = noiseless_.top(lower);
        const auto found = constraints_.find(variable);
        if (found == constraints_.end()) {
            lower = noiseless_.given(lower, variable, false);
            continue;
        }
        const auto& [parity, value] = found->second;
        constraint = {constraint.parity ^ parity, noiseless_.differ_exactly(constraint.value, value)};
        lower = noiseless_.given(noiseless_.differ_exactly(lower, value), variable, false);
    }
    return constraint;
}

Parity Checks::restated(const Parity& parity) {
    return constraints_.empty() ? parity : reduced({parity, value_of(parity)}).parity;
}

bool Checks::example_value(const Parity& parity) {
    if (!example_) example_ = noiseless_.example(assumed_);
    return noiseless_.evaluate(value_of(parity), [&](Bits::Variable variable) {
        return std::ranges::binary_search(*example_, variable);
    });
}

/// Resolves the choices that were made on the condition of a check, as in `bit if passed else other`.
Bit Checks::simplified(Bit bit) {
    constexpr int kMostSteps = 1000;
    Bits& bits = timeline_.symbols.bits;
    int steps = 0;
    const auto visit = [&](const auto& self, Bit part) -> Bit {
        const std::optional<Bits::Derivation> operands = bits.derivation(part);
        if (!operands || ++steps > kMostSteps) return part;
        const auto resolved = [&](Bit operand) {
            const auto known = decided_.find(operand);
            return known == decided_.end() ? self(self, operand) : known->second ? kTrue : kFalse;
        };
        const Bit choice = resolved((*operands)[0]);
        const Bit yes = resolved((*operands)[1]);
        return bits.choose(choice, yes, resolved((*operands)[2]));
    };
    if (is_lost(bit) || timeline_.symbols.parity(bit)) return bit;
    const auto known = decided_.find(bit);
    return known == decided_.end() ? visit(visit, bit) : known->second ? kTrue : kFalse;
}

void Checks::restate_outputs() {
    if (passed.empty()) return;
    if (!constraints_.empty()) catch_up();
    for (Step& step : timeline_.steps) {
        if (step.kind != Step::Kind::Output && step.kind != Step::Kind::Call) continue;
        for (Bit& bit : step.bits) {
            bit = simplified(bit);
            if (constraints_.empty()) continue;
            if (const std::optional<Parity> parity = timeline_.symbols.parity(bit))
                bit = timeline_.symbols.bit_of(restated(*parity));
        }
    }
}

}  // namespace hugrun::analysis
