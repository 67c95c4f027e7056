#include "runtime/analysis/history.hpp"

#include <algorithm>
#include <set>

namespace hugrun::analysis {
namespace {

using Hash = std::uint64_t;

template <class... Parts>
Hash hash_of(Parts... parts) {
    Hash hash = 0;
    for (const Hash part : {static_cast<Hash>(parts)...}) hash = mix(mix(hash, 1), part);
    return hash;
}

/// The hash of the past of each qubit and of each measurement so far.
class Pasts {
  public:
    explicit Pasts(const Symbols& symbols) : symbols_(symbols) {}

    Hash of(Bit bit) const {
        const std::optional<Parity> parity = symbols_.parity(bit);
        Hash sum = !parity ? 2 : parity->is_inverted ? 1 : 0;
        for (const std::uint32_t each : parity ? parity->measurements : measurements_of(symbols_, bit))
            sum += measurements_[each];
        return sum;
    }

    /// All that happens in a gap commutes, so its hashes are added.
    void add(const Gap& gap) {
        for (const auto& [qubit, flip] : gap.flips) {
            if (flip.x != kFalse) qubits_[qubit] += hash_of(0, of(flip.x));
            if (flip.z != kFalse) qubits_[qubit] += hash_of(1, of(flip.z));
        }
        for (const auto& [site, guard, place] : gap.noise) {
            Hash hash = hash_of(site.is_pair(), of(guard));
            for (const double each : site.channel.pauli_probabilities())
                hash = hash_of(hash, from_real(each));
            qubits_[site.qubits[0]] += hash;
            if (site.is_pair()) qubits_[site.qubits[1]] += hash;
        }
    }

    void add(const Step& step) {
        const quantum::Clifford& gate = step.gate;
        Hash& first = qubits_[step.qubits[0]];
        switch (step.kind) {
            case Step::Kind::Gate:
                first = hash_of(first, gate.x, gate.x_is_negative, gate.z, gate.z_is_negative);
                break;
            case Step::Kind::Controlled: {
                Hash& second = qubits_[step.qubits[1]];
                first = hash_of(first, second, step.pauli);
                second = hash_of(first);
                break;
            }
            case Step::Kind::Reset: first = 0; break;
            case Step::Kind::Measure: measurements_.push_back(first = hash_of(first, step.kind)); break;
            case Step::Kind::NonClifford:  // A trace for a decoder has none.
            case Step::Kind::Output:
            case Step::Kind::Call: break;
        }
    }

  private:
    const Symbols& symbols_;
    std::unordered_map<Qubit, Hash> qubits_;
    std::vector<Hash> measurements_;
};

}  // namespace

History::History(const Timeline& timeline) {
    Pasts pasts(timeline.symbols);
    std::map<std::pair<std::uint64_t, std::uint64_t>, Item> unread;  // By decoder and context.
    for (std::size_t i = 0; i < timeline.steps.size(); ++i) {
        const Step& step = timeline.steps[i];
        pasts.add(timeline.gaps[i]);
        pasts.add(step);
        const auto add_to = [&](Item& item) {
            for (const Bit bit : step.bits) item.hash = hash_of(item.hash, pasts.of(bit));
            item.steps.push_back(i);
        };
        if (step.kind == Step::Kind::Output) {
            const std::string& tag = timeline.symbols.executable().outputs[step.key[0]].tag;
            add_to(outputs.emplace_back(Item{std::hash<std::string>()(tag), {}}));
        }
        if (step.kind != Step::Kind::Call) continue;
        const auto [kind, decoder, context, size] = step.key;
        if (step.is_call(TracedCall::Kind::Enqueue)) {
            add_to(unread[{decoder, context}]);
        } else if (auto ended = unread.extract({decoder, context});
                   ended && step.is_call(TracedCall::Kind::GetCorrections)) {
            decodes.push_back({hash_of(ended.mapped().hash, decoder, size), std::move(ended.mapped().steps)});
        }
    }
}

std::vector<std::uint32_t> measurements_of(const Symbols& symbols, Bit bit) {
    std::vector<std::uint32_t> found;
    if (is_lost(bit)) return found;
    for (const Bits::Variable variable : symbols.bits.support(bit)) {
        if (const std::optional<std::uint32_t> number = symbols.measurement(variable))
            found.push_back(*number);
    }
    return found;
}

std::vector<bool> causal_past(const Timeline& timeline, std::span<const std::uint32_t> measurements) {
    std::vector<bool> is_in_past(timeline.steps.size());
    std::set<std::uint32_t> wanted(measurements.begin(), measurements.end());
    std::unordered_map<Qubit, bool> matters;
    auto measurement =
        static_cast<std::uint32_t>(std::ranges::count(timeline.steps, Step::Kind::Measure, &Step::kind));
    for (std::size_t i = timeline.steps.size(); i-- > 0;) {
        const Step& step = timeline.steps[i];
        bool& first = matters[step.qubits[0]];
        if (step.kind == Step::Kind::Measure && wanted.contains(--measurement)) first = true;
        if (step.kind == Step::Kind::Controlled && (first || matters[step.qubits[1]]))
            first = matters[step.qubits[1]] = true;
        is_in_past[i] = first && step.kind != Step::Kind::Output && step.kind != Step::Kind::Call;
        if (step.kind == Step::Kind::Reset) first = false;
        for (const auto& [qubit, flip] : timeline.gaps[i].flips) {
            if (!matters[qubit]) continue;
            for (const Bit bit : {flip.x, flip.z}) {
                for (const std::uint32_t each : measurements_of(timeline.symbols, bit)) wanted.insert(each);
            }
        }
    }
    return is_in_past;
}

}  // namespace hugrun::analysis
