#include "runtime/analysis/rejected_faults.hpp"

namespace hugrun::analysis {
namespace {

using quantum::Pauli;

/// Numbers of the checks' inputs, in rising order.
using Inputs = std::vector<std::uint32_t>;

Inputs sum_of(const Inputs& a, const Inputs& b) {
    Inputs sum;
    std::ranges::set_symmetric_difference(a, b, std::back_inserter(sum));
    return sum;
}

/// The inputs that an X error on a qubit would flip, and those that a Z error would.
struct Sensitivity {
    Inputs to_x;
    Inputs to_z;

    Inputs to(Pauli pauli) const {
        return sum_of(has_x(pauli) ? to_x : Inputs(), has_z(pauli) ? to_z : Inputs());
    }
};

class Sweep {
  public:
    explicit Sweep(const AcceptedRun& run) : timeline_(run.trace->timeline), checks_(*run.trace->checks) {}

    RejectedFaults run(std::span<const Check> rejecting) && {
        measured_ =
            static_cast<std::uint32_t>(std::ranges::count(timeline_.steps, Step::Kind::Measure, &Step::kind));
        for (std::size_t i = timeline_.steps.size(); i-- > 0;) {
            for (; !rejecting.empty() && rejecting.back().step > i;
                 rejecting = rejecting.first(rejecting.size() - 1))
                add(rejecting.back());
            undo(timeline_.steps[i]);
            undo(timeline_.gaps[i]);
        }
        return std::move(found_);
    }

  private:
    struct Watched {
        Condition condition;
        bool accepted_value;
        std::uint32_t first_input;
        /// The values of its inputs, in a shot that passes.
        std::vector<Bit> values;
    };

    void add(const Check& check) {
        if (!checks_.fixes_its_outcomes(check)) return;
        Watched& watched = watched_.emplace_back(Watched{Condition(timeline_.symbols, check.condition),
                                                         check.value,
                                                         static_cast<std::uint32_t>(owners_.size()),
                                                         {}});
        for (const Parity& input : watched.condition.inputs) {
            watched.values.push_back(checks_.example_value(input) ? kTrue : kFalse);
            Parity restated = checks_.restated(input);
            for (const std::uint32_t each : restated.measurements) {
                if (each < measured_)
                    by_measurement_[each].push_back(static_cast<std::uint32_t>(owners_.size()));
            }
            owners_.push_back(watched_.size() - 1);
            if (!restated.measurements.empty() && checks_.is_certain(restated))
                found_.parities.push_back(std::move(restated));
        }
    }

    bool is_rejected(const Inputs& flipped) {
        if (flipped.empty()) return false;
        const auto [entry, is_new] = verdicts_.try_emplace(flipped, false);
        for (std::size_t i = 0; is_new && !entry->second && i < flipped.size();) {
            const std::size_t owner = owners_[flipped[i]];
            const Watched& watched = watched_[owner];
            std::vector<Bit> values = watched.values;
            for (; i < flipped.size() && owners_[flipped[i]] == owner; ++i)
                values[flipped[i] - watched.first_input] ^= 1;
            entry->second = watched.condition.evaluate(values) != watched.accepted_value;
        }
        return entry->second;
    }

    void undo(const Step& step) {
        if (step.is_call(TracedCall::Kind::GetCorrections)) {
            qubits_.clear();
            by_measurement_.clear();
        }
        Sensitivity& first = qubits_[step.qubits[0]];
        if (step.kind == Step::Kind::Gate) {
            // After the gate, an error has X if it anticommuted with what Z is before the gate, and vice
            // versa.
            const auto after = [&](Pauli error) {
                const auto anticommutes = [&](Pauli other) { return other != error; };
                return first.to(quantum::pauli_of(anticommutes(step.gate.z), anticommutes(step.gate.x)));
            };
            first = {after(Pauli::X), after(Pauli::Z)};
        } else if (step.kind == Step::Kind::Controlled) {
            Sensitivity& target = qubits_[step.qubits[1]];
            first.to_x = sum_of(first.to_x, target.to(step.pauli));
            if (has_z(step.pauli)) target.to_x = sum_of(target.to_x, first.to_z);
            if (has_x(step.pauli)) target.to_z = sum_of(target.to_z, first.to_z);
        } else if (step.kind == Step::Kind::Reset) {
            first = {};
        } else if (step.kind == Step::Kind::Measure) {
            if (step.is_herald) first = {};
            if (const auto reported = by_measurement_.extract(--measured_)) {
                if (is_rejected(reported.mapped())) found_.misreadings.insert(measured_);
                first.to_x = sum_of(first.to_x, reported.mapped());
            }
        }
    }

    void undo(const Gap& gap) {
        for (const Gap::Noise& noise : gap.noise) {
            const auto [a, b] = noise.site.qubits;
            for (unsigned code = 1; code < (noise.site.is_pair() ? 16 : 4); ++code) {
                Inputs flipped = qubits_[a].to(static_cast<Pauli>(code % 4));
                if (code >= 4) flipped = sum_of(flipped, qubits_[b].to(static_cast<Pauli>(code / 4)));
                if (is_rejected(flipped)) found_.by_channel[&noise] |= 1U << code;
            }
        }
        for (const auto& [qubit, flip] : gap.flips) {
            for (const auto& [bit, pauli] : {std::pair(flip.x, Pauli::X), std::pair(flip.z, Pauli::Z)}) {
                const Parity condition = *timeline_.symbols.parity(bit);
                for (const std::uint32_t each : condition.measurements)
                    by_measurement_[each] = sum_of(by_measurement_[each], qubits_[qubit].to(pauli));
            }
        }
    }

    const Timeline& timeline_;
    Checks& checks_;
    std::vector<Watched> watched_;
    std::vector<std::size_t> owners_;  // By input: an index of `watched_`.
    std::unordered_map<Qubit, Sensitivity> qubits_;
    /// The inputs that a wrong report of each measurement would flip.
    std::unordered_map<std::uint32_t, Inputs> by_measurement_;
    std::uint32_t measured_ = 0;
    std::map<Inputs, bool> verdicts_;
    RejectedFaults found_;
};

}  // namespace

RejectedFaults find_rejected_faults(const AcceptedRun& run) {
    return run.rejecting.empty() ? RejectedFaults() : Sweep(run).run(run.rejecting);
}

}  // namespace hugrun::analysis
