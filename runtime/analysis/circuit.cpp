// From a timeline to Stim's text.

#include <fmt/ranges.h>

#include "extension/fail.hpp"
#include "runtime/analysis/inventory.hpp"
#include "runtime/analysis/layers.hpp"
#include "runtime/analysis/leaks.hpp"
#include "runtime/analysis/noiseless.hpp"
#include "runtime/analysis/non_clifford.hpp"
#include "runtime/analysis/rejected_faults.hpp"

namespace hugrun {
namespace analysis {
namespace {

using quantum::Pauli;
using Source = quantum::Site::Source;

/// With a Pauli before it, one of these is any Clifford gate that is not a Pauli.
constexpr std::pair<std::string_view, quantum::Clifford> kGates[] = {
    {"H", {Pauli::Z, false, Pauli::X, false}},         {"S", {Pauli::Y, true, Pauli::Z, false}},
    {"S_DAG", {Pauli::Y, false, Pauli::Z, false}},     {"SQRT_X", {Pauli::X, false, Pauli::Y, false}},
    {"SQRT_X_DAG", {Pauli::X, false, Pauli::Y, true}}, {"SQRT_Y", {Pauli::Z, false, Pauli::X, true}},
    {"SQRT_Y_DAG", {Pauli::Z, true, Pauli::X, false}}, {"C_XYZ", {Pauli::Z, false, Pauli::Y, false}},
    {"C_ZYX", {Pauli::Y, false, Pauli::X, false}},
};

/// Fifteen digits keep what a user wrote, and drop what dividing by three added.
std::string with_probability(std::string_view name, double probability) {
    return fmt::format("{}({:.15g})", name, probability);
}

/// The probability of each Pauli, or pair of them, by `Fault::pauli_code`.
using Chances = std::array<double, 16>;

/// Returns the simplest of Stim's instructions for these Paulis, or nothing if none can strike.
std::string instruction_for(const Chances& chances, bool is_pair) {
    constexpr unsigned kStimsOrder[] = {0, 1, 3, 2};  // I, X, Y and Z.
    std::vector<double> listed;
    for (unsigned i = 1; i < (is_pair ? 16 : 4); ++i)
        listed.push_back(chances[is_pair ? kStimsOrder[i / 4] + 4 * kStimsOrder[i % 4] : kStimsOrder[i]]);
    const auto [least, most] = std::ranges::minmax(listed);
    if (most == 0) return "";
    if (least == most) {
        return with_probability(is_pair ? "DEPOLARIZE2" : "DEPOLARIZE1",
                                std::min(static_cast<double>(listed.size()) * most, 1.0));
    }
    if (!is_pair && std::ranges::count(listed, 0) == 2)
        return with_probability(listed[0] > 0 ? "X_ERROR" : listed[1] > 0 ? "Y_ERROR" : "Z_ERROR", most);
    return fmt::format("PAULI_CHANNEL_{}({:.15g})", is_pair ? 2 : 1, fmt::join(listed, ", "));
}

/// Returns the chances in the shots in which none of the rejected Paulis strikes.
Chances without(RejectedFaults::Paulis rejected, Chances chances) {
    double of_rejection = 0;
    for (unsigned code = 1; code < chances.size(); ++code) {
        if ((rejected >> code & 1) != 0) of_rejection += std::exchange(chances[code], 0);
    }
    for (double& chance : chances) chance = chance == 0 ? 0 : std::min(chance / (1 - of_rejection), 1.0);
    return chances;
}

template <class Subject>
Parity require_parity(const Symbols& symbols, Bit bit, Places::Id place, const Subject& subject) {
    if (std::optional<Parity> parity = symbols.parity(bit)) return *std::move(parity);
    fail(Code::NotExpressible, "{} is not a parity of measurements: {}{}", subject(), symbols.obstacle(bit),
         symbols.places.lines(place));
}

void require_parities_as_conditions(const Timeline& timeline) {
    for (const Gap& gap : timeline.gaps) {
        for (const auto& [qubit, flip] : gap.flips) {
            for (const Bit bit : {flip.x, flip.z})
                require_parity(timeline.symbols, bit, flip.place, [q = qubit] {
                    return fmt::format("the condition of a Pauli on qubit {}", q);
                });
        }
    }
}

/// Writes a timeline whose Paulis all have parities as their conditions.
class Writer {
  public:
    Writer(const Timeline& timeline, const CircuitOptions& options, const RejectedFaults& rejected)
        : timeline_(timeline),
          symbols_(timeline.symbols),
          rejected_(rejected),
          is_detector_(bytecode::sites_tagged(symbols_.executable(), options.detectors)),
          is_observable_(bytecode::sites_tagged(symbols_.executable(), options.observables)),
          is_clifford_(std::ranges::count(timeline.steps, Step::Kind::NonClifford, &Step::kind) == 0) {}

    Circuit write() && {
        for (std::size_t i = 0; i < timeline_.gaps.size(); ++i) {
            write(timeline_.gaps[i]);
            if (i < timeline_.steps.size()) write(timeline_.steps[i]);
        }
        circuit_.text = std::move(layers_).text();
        if (!is_clifford_)
            circuit_.notes.emplace_back(
                "the circuit is not Clifford, so Clifft or Tsim can read it, but Stim cannot");
        if (has_constant_one_) {
            circuit_.text.insert(0, "MPAD 1\n");
            circuit_.notes.emplace_back(
                "the first record is a constant 1, which inverts the parities that include it");
        }
        if (noiseless_) {
            circuit_.notes.emplace_back(
                "Stim has no conditional noise, so that of each conditional Pauli is weighted by the "
                "share of noiseless shots that apply it");
        }
        return std::move(circuit_);
    }

  private:
    void add(Pauli pauli, Qubit qubit) {
        if (pauli != Pauli::I) layers_.add_gate({letter_of(pauli)}, {&qubit, 1});
    }

    double share_of(const Gap::Noise& noise) {
        if (noise.guard == kTrue) return 1;
        const auto is_measured = [&](Bits::Variable each) { return symbols_.measurement(each).has_value(); };
        if (noise.site.source == Source::Program || !is_clifford_ || is_lost(noise.guard) ||
            !std::ranges::all_of(symbols_.bits.support(noise.guard), is_measured)) {
            fail(Code::NotExpressible,
                 "noise strikes qubit {} in some shots only, which Stim cannot express{}",
                 noise.site.qubits[0], symbols_.places.lines(noise.place));
        }
        if (!noiseless_) noiseless_.emplace(timeline_);
        return noiseless_->share(noise.guard);
    }

    void write(const Gap& gap) {
        for (const Gap::Noise& noise : gap.noise) {
            const quantum::Site& site = noise.site;
            const double share = share_of(noise);
            Chances chances = site.channel.pauli_probabilities();
            for (double& chance : chances) chance *= share;
            if (const auto rejected = rejected_.by_channel.find(&noise);
                rejected != rejected_.by_channel.end())
                chances = without(rejected->second, chances);
            const std::string instruction = instruction_for(chances, site.is_pair());
            if (instruction.empty()) continue;
            layers_.add_noise(instruction, std::span(site.qubits).first(site.channel.qubits()),
                              site.comes_before());
        }
        for (const auto& [qubit, flip] : gap.flips) {
            const Parity x = *symbols_.parity(flip.x);
            const Parity z = *symbols_.parity(flip.z);
            add(quantum::pauli_of(x.is_inverted, z.is_inverted), qubit);
            layers_.add_feedback("CX", x.measurements, qubit);
            layers_.add_feedback("CZ", z.measurements, qubit);
        }
    }

    void write(const quantum::Clifford& gate, Qubit qubit) {
        const auto* named = std::ranges::find_if(
            kGates, [&](const auto& row) { return pauli_between(row.second, gate) == Pauli::I; });
        if (named == std::end(kGates))
            named = std::ranges::find_if(
                kGates, [&](const auto& row) { return pauli_between(row.second, gate).has_value(); });
        add(*pauli_between(named->second, gate), qubit);
        layers_.add_gate(std::string(named->first), {&qubit, 1});
    }

    std::vector<Parity> parities_of(const Step& step) const {
        std::vector<Parity> parities;
        for (const Bit bit : step.bits) {
            parities.push_back(require_parity(symbols_, bit, step.place, [&] {
                return (step.bits.size() > 1 ? fmt::format("bit {} of ", parities.size()) : "") +
                       timeline_.describe(step);
            }));
        }
        return parities;
    }

    /// Stim compares a parity with that of a noiseless shot, so it need not know of an inversion. The
    /// samplers of other circuits report the parity itself.
    void annotate(const std::string& instruction, Parity parity) {
        if (parity.is_inverted && !is_clifford_) {
            parity.measurements.push_back(Layers::kBeforeTheFirst);
            has_constant_one_ = true;
        }
        layers_.annotate(instruction, parity.measurements);
    }

    void write(const Step& step) {
        const std::span first = std::span(step.qubits).first(1);
        switch (step.kind) {
            case Step::Kind::Gate: return write(step.gate, step.qubits[0]);
            case Step::Kind::Controlled: return layers_.add_gate({'C', letter_of(step.pauli)}, step.qubits);
            case Step::Kind::NonClifford: {
                const auto [text, qubits] = instruction_of(step);
                return layers_.add_gate(text, qubits);
            }
            case Step::Kind::Reset: return layers_.add_gate("R", first);
            case Step::Kind::Measure: {
                const bool is_exact = rejected_.misreadings.contains(measured_++) || step.misreading == 0;
                if (step.is_herald) return layers_.add_measurement("MR", first[0]);
                return layers_.add_measurement(is_exact ? "M" : with_probability("M", step.misreading),
                                               first[0]);
            }
            case Step::Kind::Call:
                circuit_.decoder_calls.push_back({static_cast<TracedCall::Kind>(step.key[0]), step.key[1],
                                                  step.key[2], step.key[3], parities_of(step),
                                                  symbols_.places.lines(step.place)});
                return;
            case Step::Kind::Output: break;
        }
        for (const Parity& parity : parities_of(step)) {
            if (is_detector_[step.key[0]]) annotate("DETECTOR", circuit_.detectors.emplace_back(parity));
            if (!is_observable_[step.key[0]]) continue;
            annotate(fmt::format("OBSERVABLE_INCLUDE({})", circuit_.observables.size()), parity);
            circuit_.observables.push_back(parity);
        }
    }

    const Timeline& timeline_;
    const Symbols& symbols_;
    const RejectedFaults& rejected_;
    std::vector<bool> is_detector_;  // By output site.
    std::vector<bool> is_observable_;
    bool is_clifford_;
    bool has_constant_one_ = false;
    std::optional<NoiselessShots> noiseless_;

    Circuit circuit_;
    Layers layers_;
    std::uint32_t measured_ = 0;
};

/// Leaves only Paulis in the timeline's noise, and returns a note on each approximation.
std::vector<std::string> approximate(CircuitTracer& tracer) {
    std::vector<std::string> notes = tracer.approximations();
    for (std::string& note : replace_leaks(tracer.timeline)) notes.push_back(std::move(note));
    return notes;
}

Circuit whole_circuit(const vm::Environment& environment, const CircuitOptions& options) {
    CircuitTracer tracer(environment, std::nullopt);
    tracer.timeline.takes_non_clifford = options.allows_non_clifford;
    tracer.run();
    require_parities_as_conditions(tracer.timeline);
    const std::vector<std::string> notes = approximate(tracer);
    Circuit circuit = Writer(tracer.timeline, options, {}).write();
    circuit.notes.insert(circuit.notes.end(), notes.begin(), notes.end());
    if (tracer.reads_corrections)
        circuit.notes.emplace_back("this is what the program does when its decoders ask for no correction");
    return circuit;
}

Circuit circuit_for_decoder(const vm::Environment& environment, const CircuitOptions& options) {
    const AcceptedRun run = trace_accepted_run(environment);
    const Timeline& timeline = run.trace->timeline;
    require_parities_as_conditions(timeline);
    const std::vector<std::string> notes = approximate(*run.trace);
    const RejectedFaults rejected = find_rejected_faults(run);
    Circuit circuit = Writer(timeline, options, rejected).write();
    circuit.notes.insert(circuit.notes.end(), notes.begin(), notes.end());
    circuit.left_out = run.trace->left_out;
    circuit.checks = rejected.parities;
    if (!circuit.checks.empty())
        circuit.text_with_rejected_faults = Writer(timeline, options, {}).write().text;
    return circuit;
}

}  // namespace
}  // namespace analysis

Circuit trace_circuit(const Program& program, const CircuitOptions& options) {
    const bytecode::Executable& executable = program.executable();
    const SimulationOptions simulation{
        .simulator = Simulator::Coinflip, .platform = options.platform, .noise = options.noise};
    quantum::check(simulation);
    analysis::check_latencies(executable, options.noise);
    if (options.noise.p_leak > 0) fail(Code::NotExpressible, "Stim has no leakage, so p_leak must be 0");
    std::vector<std::string> tags = options.detectors;
    tags.insert(tags.end(), options.observables.begin(), options.observables.end());
    const std::atomic<bool> never = false;
    const vm::Environment environment{executable,
                                      simulation,
                                      0,
                                      bytecode::parse_arguments(executable.parameters, options.arguments),
                                      bytecode::sites_tagged(executable, tags),
                                      options.stop != nullptr ? *options.stop : never};
    for (std::size_t site = 0; site < executable.outputs.size(); ++site) {
        const Column::Kind kind = executable.outputs[site].kind;
        if (environment.is_kept[site] && (kind == Column::Kind::Float || kind == Column::Kind::Other))
            fail(Code::NotExpressible, "the output {} is neither a bool nor an integer",
                 printable(executable.outputs[site].tag));
    }

    Circuit circuit = options.for_decoder ? analysis::circuit_for_decoder(environment, options)
                                          : analysis::whole_circuit(environment, options);
    for (const std::string& note : circuit.notes) circuit.text.insert(0, "# Note: " + note + ".\n");
    return circuit;
}

}  // namespace hugrun
