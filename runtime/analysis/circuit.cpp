// From a timeline to Stim's text.

#include "extension/fail.hpp"
#include "runtime/analysis/noiseless.hpp"
#include "runtime/analysis/tracer.hpp"

namespace hugrun {
namespace analysis {
namespace {

using quantum::Channel;
using quantum::Pauli;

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

std::string instruction_for(const Channel& channel, double share) {
    const auto [x, y, z] = channel.probabilities;
    if (channel.is_pair()) return with_probability("DEPOLARIZE2", share * x);
    if (x == y && y == z) return with_probability("DEPOLARIZE1", share * std::min(3 * x, 1.0));
    const double total = x + y + z;
    if (total == x || total == y || total == z)
        return with_probability(total == x ? "X_ERROR" : total == y ? "Y_ERROR" : "Z_ERROR", share * total);
    return fmt::format("PAULI_CHANNEL_1({:.15g}, {:.15g}, {:.15g})", share * x, share * y, share * z);
}

class Writer {
  public:
    Writer(const Timeline& timeline, const vm::Executable& executable, const CircuitOptions& options)
        : timeline_(timeline),
          is_detector_(vm::sites_tagged(executable, options.detectors)),
          is_observable_(vm::sites_tagged(executable, options.observables)),
          measure_(options.noise.p_meas > 0 ? with_probability("M", options.noise.p_meas) : "M") {}

    Circuit write() && {
        // Conditional noise is weighed by running the flips, so those are checked first.
        for (const Gap& gap : timeline_.gaps) {
            for (const auto& [qubit, flip] : gap.flips) {
                for (const Bit bit : {flip.x, flip.z})
                    require_parity(bit, flip.place, [q = qubit] {
                        return fmt::format("the condition of a Pauli on qubit {}", q);
                    });
            }
        }
        for (std::size_t i = 0; i < timeline_.gaps.size(); ++i) {
            write(timeline_.gaps[i]);
            if (i < timeline_.steps.size()) write(timeline_.steps[i]);
        }
        if (!circuit_.text.empty()) circuit_.text += '\n';
        if (noiseless_) {
            circuit_.notes.emplace_back(
                "Stim has no conditional noise, so that of each conditional Pauli is weighted by the "
                "share of noiseless shots that apply it");
        }
        return std::move(circuit_);
    }

  private:
    template <class Subject>
    Parity require_parity(Bit bit, Places::Id place, const Subject& subject) const {
        if (std::optional<Parity> parity = timeline_.parity(bit)) return *std::move(parity);
        fail(Code::NotExpressible, "{} is not a parity of measurements: {}{}", subject(),
             timeline_.obstacle(bit), timeline_.places.lines(place));
    }

    /// Targets of the same gate share a line.
    void start_line(const std::string& instruction, bool joins = true) {
        if (joins && instruction == last_) return;
        circuit_.text.append(circuit_.text.empty() ? "" : "\n").append(instruction);
        last_ = instruction;
    }
    void add(const std::string& instruction, std::span<const Qubit> qubits) {
        start_line(instruction);
        for (const Qubit qubit : qubits) circuit_.text += fmt::format(" {}", qubit);
    }
    void add(Pauli pauli, Qubit qubit) {
        if (pauli != Pauli::I) add({letter_of(pauli)}, {&qubit, 1});
    }
    void add_record(std::uint32_t measurement) {
        circuit_.text += fmt::format(" rec[-{}]", measured_ - measurement);
    }
    void annotate(const std::string& instruction, const Parity& parity) {
        start_line(instruction, false);
        for (const std::uint32_t measurement : parity.measurements) add_record(measurement);
    }

    double share_of(const Gap::Noise& noise) {
        if (noise.guard == kTrue) return 1;
        const auto is_measured = [&](Bits::Variable each) { return timeline_.measurement(each).has_value(); };
        if (noise.channel.source == Channel::Source::Program || is_lost(noise.guard) ||
            !std::ranges::all_of(timeline_.bits.support(noise.guard), is_measured)) {
            fail(Code::NotExpressible,
                 "noise strikes qubit {} in some shots only, which Stim cannot express{}",
                 noise.channel.qubits[0], timeline_.places.lines(noise.place));
        }
        if (!noiseless_) noiseless_.emplace(timeline_);
        return noiseless_->share(noise.guard);
    }

    void write(const Gap& gap) {
        for (const Gap::Noise& noise : gap.noise) {
            const Channel& channel = noise.channel;
            if (const double share = share_of(noise); share > 0)
                add(instruction_for(channel, share),
                    std::span(channel.qubits).first(channel.is_pair() ? 2 : 1));
        }
        for (const auto& [qubit, flip] : gap.flips) {
            const Parity x = *timeline_.parity(flip.x);
            const Parity z = *timeline_.parity(flip.z);
            add(quantum::pauli_of(x.is_inverted, z.is_inverted), qubit);
            for (const Parity* part : {&x, &z}) {
                for (const std::uint32_t measurement : part->measurements) {
                    start_line(part == &x ? "CX" : "CZ");
                    add_record(measurement);
                    circuit_.text += fmt::format(" {}", qubit);
                }
            }
        }
    }

    void write(const quantum::Clifford& gate, Qubit qubit) {
        const auto* named = std::ranges::find_if(
            kGates, [&](const auto& row) { return pauli_between(row.second, gate) == Pauli::I; });
        if (named == std::end(kGates))
            named = std::ranges::find_if(
                kGates, [&](const auto& row) { return pauli_between(row.second, gate).has_value(); });
        add(*pauli_between(named->second, gate), qubit);
        add(std::string(named->first), {&qubit, 1});
    }

    std::vector<Parity> parities_of(const Step& step) const {
        std::vector<Parity> parities;
        for (const Bit bit : step.bits) {
            parities.push_back(require_parity(bit, step.place, [&] {
                return (step.bits.size() > 1 ? fmt::format("bit {} of ", parities.size()) : "") +
                       timeline_.describe(step);
            }));
        }
        return parities;
    }

    void write(const Step& step) {
        const std::span first = std::span(step.qubits).first(1);
        switch (step.kind) {
            case Step::Kind::Gate: return write(step.gate, step.qubits[0]);
            case Step::Kind::Controlled: return add({'C', letter_of(step.pauli)}, step.qubits);
            case Step::Kind::Reset: return add("R", first);
            case Step::Kind::Measure: ++measured_; return add(measure_, first);
            case Step::Kind::Call:
                circuit_.decoder_calls.push_back({static_cast<TracedCall::Kind>(step.key[0]), step.key[1],
                                                  step.key[2], step.key[3], parities_of(step),
                                                  timeline_.places.lines(step.place)});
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
    std::vector<bool> is_detector_;  // By output site.
    std::vector<bool> is_observable_;
    std::string measure_;
    std::optional<NoiselessShots> noiseless_;

    Circuit circuit_;
    std::string last_;
    std::uint32_t measured_ = 0;
};

}  // namespace
}  // namespace analysis

Circuit trace_circuit(const Program& program, const CircuitOptions& options) {
    const vm::Executable& executable = program.executable();
    const SimulationOptions simulation{
        .simulator = Simulator::Coinflip, .platform = options.platform, .noise = options.noise};
    quantum::check(simulation);
    if (options.noise.p_leak > 0) fail(Code::NotExpressible, "Stim has no leakage, so p_leak must be 0");
    std::vector<std::string> tags = options.detectors;
    tags.insert(tags.end(), options.observables.begin(), options.observables.end());
    const std::atomic<bool> never = false;
    const vm::Environment environment{executable,
                                      simulation,
                                      0,
                                      vm::parse_arguments(executable.parameters, options.arguments),
                                      vm::sites_tagged(executable, tags),
                                      options.stop != nullptr ? *options.stop : never};
    for (std::size_t site = 0; site < executable.outputs.size(); ++site) {
        const auto& [tag, kind, width, length] = executable.outputs[site];
        if (environment.is_kept[site] && (kind == Column::Kind::Float || kind == Column::Kind::Other))
            fail(Code::NotExpressible, "the output {} is neither a bool nor an integer", printable(tag));
    }

    analysis::Tracer tracer(environment, options.for_decoder);
    tracer.run();
    Circuit circuit = analysis::Writer(tracer.timeline(), executable, options).write();
    circuit.left_out = tracer.left_out;
    if (tracer.reads_corrections && !options.for_decoder)
        circuit.notes.emplace_back("this is what the program does when its decoders ask for no correction");
    for (const std::string& note : circuit.notes) circuit.text.insert(0, "# Note: " + note + ".\n");
    return circuit;
}

}  // namespace hugrun
