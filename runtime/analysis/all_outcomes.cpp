#include "runtime/analysis/all_outcomes.hpp"

#include "extension/fail.hpp"
#include "runtime/analysis/fault_tracer.hpp"

namespace hugrun::analysis {
namespace {

/// One of the shots that a trace stands for.
struct Assignment {
    std::uint32_t fault_index;
    /// The random outcomes that are 1, in rising order.
    std::vector<Bits::Variable> ones;
};

Datum datum_of(const bytecode::OutputSite& site, Word word) {
    switch (site.kind) {
        case Column::Kind::Bool: return {word != 0};
        case Column::Kind::Int: return {vm::sign_extend(word, site.width)};
        case Column::Kind::Float: return {as_real(word)};
        default: return {word};
    }
}

/// Finds the shots of a finished trace to which harm is done.
class Verdict {
  public:
    Verdict(FaultTracer& trace, const FaultCheckOptions& options)
        : trace_(trace), symbols_(trace.symbols()), bits_(symbols_.bits), words_(trace.words()) {
        const std::vector<bool> discards = bytecode::sites_tagged(symbols_.executable(), options.discards);
        const std::vector<bool> is_chosen = bytecode::sites_tagged(symbols_.executable(), options.outputs);
        Bit kept = trace.returned;
        for (const FaultTracer::Output& output : trace.outputs) {
            if (is_chosen[output.site]) chosen_.push_back(&output);
            if (!discards[output.site]) continue;
            const Bit is_discarded =
                bits_.both_exactly(output.guard, differs(output, std::vector<Word>(output.values.size())));
            kept = bits_.both_exactly(kept, negated(is_discarded));
        }
        const Bit sound = bits_.both_exactly(kept, negated(symbols_.approximated));
        if (bits_.at_index(sound, 0) == kFalse) fail_as_approximate();
        expected_ = example_of(sound, 0);
        harm_ = bits_.both_exactly(kept, negated(has_expected_outputs()));
        for (const FaultTracer::Panic& panic : trace.panics) harm_ = bits_.either_exactly(harm_, panic.guard);
    }

    /// Throws `Error` after reporting, if there may be more harm than it has reported.
    void report(FindingsReader& reader) {
        const Bit certain = bits_.both_exactly(harm_, negated(symbols_.approximated));
        if (bits_.at_index(certain, 0) != kFalse)
            reader.note_disagreement(shot_of(expected_), shot_of(example_of(certain, 0)));
        for (std::size_t i = 0; i < trace_.sites.size(); ++i) {
            const Site& site = trace_.sites[i];
            reader.note_site(site);
            for (const std::array<quantum::Pauli, 2> paulis : faults_of(site.channel)) {
                const std::uint32_t index = FaultTracer::index_of({i, paulis});
                if (bits_.at_index(certain, index) == kFalse) continue;
                reader.note_harm(site, {i, paulis}, symbols_.places,
                                 [&] { return shot_of(example_of(certain, index)); });
            }
        }
        if (bits_.indices_of(certain) != bits_.indices_of(harm_)) fail_as_approximate();
    }

  private:
    [[noreturn]] void fail_as_approximate() const {
        const std::uint32_t reason =
            symbols_.reasons_used.empty() ? Bits::kTooIntricate : symbols_.reasons_used.back();
        fail(Code::NotExpressible, "a value that may decide the outputs is unknown: {}",
             symbols_.obstacle(lost(reason)));
    }

    Assignment example_of(Bit shots, std::uint32_t fault_index) const {
        return {fault_index, bits_.example(bits_.at_index(shots, fault_index))};
    }

    bool value_of(Bit bit, const Assignment& shot) const {
        return bits_.evaluate(bits_.at_index(bit, shot.fault_index), [&](Bits::Variable variable) {
            return std::ranges::binary_search(shot.ones, variable);
        });
    }

    std::vector<Word> values_of(const FaultTracer::Output& output, const Assignment& shot) const {
        std::vector<Word> values;
        for (const Word symbolic : output.values) {
            Word& value = values.emplace_back();
            for (unsigned place = 0; const Bit digit : words_.digits(symbolic))
                value |= Word{value_of(digit, shot)} << place++;
        }
        return values;
    }

    Bit differs(const FaultTracer::Output& output, std::span<const Word> values) {
        Bit any = kFalse;
        for (std::size_t i = 0; i < values.size(); ++i) {
            for (unsigned place = 0; const Bit digit : words_.digits(output.values[i]))
                any = bits_.either_exactly(any, digit ^ static_cast<Bit>(values[i] >> place++ & 1));
        }
        return any;
    }

    Bit has_expected_outputs() {
        const std::vector<bytecode::OutputSite>& sites = symbols_.executable().outputs;
        std::vector<const FaultTracer::Output*> expected = chosen_;
        std::erase_if(expected,
                      [&](const FaultTracer::Output* output) { return !value_of(output->guard, expected_); });
        // The shots whose outputs so far are the first so many of those that are expected.
        std::map<std::size_t, Bit> matching = {{0, kTrue}};
        for (const FaultTracer::Output* const output : chosen_) {
            std::map<std::size_t, Bit> after;
            const auto put = [&](std::size_t count, Bit shots) {
                if (shots != kFalse) after[count] = bits_.either_exactly(after[count], shots);
            };
            for (const auto& [count, shots] : matching) {
                put(count,
                    bits_.both_exactly(bits_.both_exactly(shots, trace_.returned), negated(output->guard)));
                if (count == expected.size() || sites[output->site] != sites[expected[count]->site]) continue;
                const Bit is_right = negated(differs(*output, values_of(*expected[count], expected_)));
                put(count + 1, bits_.both_exactly(bits_.both_exactly(shots, output->guard), is_right));
            }
            matching = std::move(after);
        }
        return matching[expected.size()];
    }

    FindingsReader::Example shot_of(const Assignment& assignment) const {
        constexpr std::size_t kMostOutcomes = 256;
        FindingsReader::Example example;
        for (const FaultTracer::Output* const output : chosen_) {
            if (!value_of(output->guard, assignment)) continue;
            const bytecode::OutputSite& site = symbols_.executable().outputs[output->site];
            Datum::List items;
            for (const Word value : values_of(*output, assignment)) items.push_back(datum_of(site, value));
            example.shot.outputs.push_back({site.tag, site.length ? Datum{std::move(items)} : items[0]});
        }
        for (const auto& [guard, message] : trace_.panics) {
            if (!value_of(guard, assignment)) continue;
            example.shot.ending = Ending::Panicked;
            example.shot.message = message;
        }
        for (const auto& [guard, outcome] : trace_.measurements) {
            if (!value_of(guard, assignment)) continue;
            if (example.outcomes.size() == kMostOutcomes) return {example.shot, example.outcomes + "..."};
            example.outcomes += value_of(outcome, assignment) ? '1' : '0';
        }
        return example;
    }

    const FaultTracer& trace_;
    Symbols& symbols_;
    Bits& bits_;
    Words& words_;
    std::vector<const FaultTracer::Output*> chosen_;
    /// A shot with no fault.
    Assignment expected_;
    Bit harm_ = kFalse;
};

}  // namespace

std::optional<std::string> trace_all_outcomes(const vm::Environment& environment,
                                              const FaultCheckOptions& options, std::size_t longest_path,
                                              FindingsReader& reader) {
    SimulationOptions simulation = environment.simulation;
    simulation.simulator = Simulator::Coinflip;
    simulation.angle_tolerance = 0;
    const vm::Environment traced{environment.executable, simulation,          environment.seed,
                                 environment.arguments,  environment.is_kept, environment.interrupt};
    for (std::set<CallStack> exact_loops;;) {
        FaultTracer trace(traced, 100'000 + 1000 * longest_path, exact_loops);
        try {
            trace.run();
            Verdict(trace, options).report(reader);
            return std::nullopt;
        } catch (const Error& error) {
            if (environment.interrupt) throw;
            const std::optional<CallStack> loop = trace.loop_to_blame();
            if (!loop) return error.what();
            exact_loops.insert(*loop);
        }
    }
}

}  // namespace hugrun::analysis
