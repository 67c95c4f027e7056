#include "runtime/analysis/leaks.hpp"

#include <algorithm>

namespace hugrun::analysis {
namespace {

using quantum::Channel;
using quantum::Fault;
using quantum::kNoQubit;
using quantum::Pauli;

/// Moves each herald to a qubit of its own. Returns, for each step and each of its qubits, that of the herald
/// of the qubit's next measurement, or `kNoQubit`.
std::vector<std::array<Qubit, 2>> place_heralds(Timeline& timeline) {
    Qubit count = 0;
    for (const Step& step : timeline.steps) count = std::max({count, step.qubits[0] + 1, step.qubits[1] + 1});
    std::vector<Qubit> next(count, kNoQubit);
    std::vector<std::array<Qubit, 2>> found(timeline.steps.size());
    for (std::size_t i = timeline.steps.size(); i-- > 0;) {
        Step& step = timeline.steps[i];
        if (step.kind == Step::Kind::Reset) next[step.qubits[0]] = kNoQubit;
        found[i] = {next[step.qubits[0]], next[step.qubits[1]]};
        if (step.is_herald) step.qubits[0] = next[step.qubits[0]] = count + step.qubits[0];
    }
    return found;
}

/// Takes the leaks out of a gap's channels, and adds them to each qubit's probability of having leaked.
void collect_leaks(Gap& gap, std::unordered_map<Qubit, double>& leaked) {
    for (Gap::Noise& noise : gap.noise) {
        Channel& channel = noise.site.channel;
        if (!channel.has_other_faults()) continue;
        for (unsigned i = 0; i < channel.qubits(); ++i) {
            double& so_far = leaked[noise.site.qubits[i]];
            so_far += (1 - so_far) * channel.leak_probability(i) * (noise.guard == kTrue ? 1 : 0.5);
        }
        std::vector<Channel::Term> terms;
        for (const auto& [fault, probability] : channel.terms())
            terms.push_back({{fault.paulis}, probability});
        channel = Channel(channel.qubits(), std::move(terms));
    }
    std::erase_if(gap.noise, [](const Gap::Noise& noise) { return !noise.site.channel; });
}

}  // namespace

std::vector<std::string> replace_leaks(Timeline& timeline) {
    const bool has_heralds = std::ranges::any_of(timeline.steps, &Step::is_herald);
    const std::vector<std::array<Qubit, 2>> heralds =
        has_heralds ? place_heralds(timeline) : std::vector<std::array<Qubit, 2>>();
    std::unordered_map<Qubit, double> leaked;
    bool has_leaks = false;
    for (std::size_t i = 0; i < timeline.gaps.size(); ++i) {
        Gap& gap = timeline.gaps[i];
        collect_leaks(gap, leaked);
        if (i == timeline.steps.size() || leaked.empty()) continue;
        has_leaks = true;
        const Step& step = timeline.steps[i];
        // This adds the Pauli that the leak of one of the step's qubits gives the victim half the time.
        const auto add = [&](unsigned operand, Qubit victim, Pauli pauli) {
            const double half = leaked[step.qubits[operand]] / 2;
            const Qubit herald = has_heralds ? heralds[i][operand] : kNoQubit;
            const Pauli on_herald = herald == kNoQubit ? Pauli::I : Pauli::X;
            const double of_herald_alone = step.kind == Step::Kind::Measure ? half : 0;
            const Channel channel(
                herald == kNoQubit ? 1 : 2,
                {{Fault{{pauli, on_herald}}, half}, {Fault{{Pauli::I, on_herald}}, of_herald_alone}});
            if (channel)
                gap.noise.push_back(
                    {{channel, quantum::Site::Source::BeforeGate, {victim, herald}, 0}, kTrue, 0});
        };
        if (step.kind == Step::Kind::Controlled) {
            add(0, step.qubits[1], step.pauli);
            add(1, step.qubits[0], Pauli::Z);
        }
        if (step.kind == Step::Kind::Measure && !step.is_herald) add(0, step.qubits[0], Pauli::X);
        if (step.kind == Step::Kind::Reset) leaked.erase(step.qubits[0]);
    }
    std::vector<std::string> notes;
    if (has_leaks) {
        notes.emplace_back(
            "a leak becomes independent Paulis on the other qubit of each later gate and on the qubit's "
            "reading, and "
            "lasts until a reset");
    }
    if (has_heralds) {
        notes.emplace_back(
            "each herald of a leak is the measurement of a further qubit, which each of those Paulis flips, "
            "so it "
            "fires more often than in the program");
    }
    return notes;
}

}  // namespace hugrun::analysis
