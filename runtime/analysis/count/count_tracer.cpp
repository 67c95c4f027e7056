#include "runtime/analysis/count/count_tracer.hpp"

#include <limits>

#include "extension/fail.hpp"
#include "runtime/analysis/count/resource_counter.hpp"
#include "runtime/analysis/event_names.hpp"
#include "runtime/analysis/tracer.hpp"
#include "runtime/bytecode/reachability.hpp"
#include "runtime/noise/model.hpp"

namespace hugrun::analysis {
namespace {

using quantum::Readout;
using vm::Opcode;

/// A quick attempt is given up after about a tenth of a second of work.
constexpr std::uint64_t kQuickMergePoints = 300'000;
constexpr std::uint64_t kQuickBitSteps = 1'000'000;

/// Returns whether an instruction may do anything that counts.
bool may_count(const vm::Executable& program, const vm::Instruction& instruction) {
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::Native) return program.natives[instruction.d].effect >= bytecode::Effect::External;
    return opcode == Opcode::Qubit || opcode == Opcode::Gate || opcode == Opcode::Measure;
}

/// Counts the operations of one shot, and checks that every outcome leads to those same operations.
class CountTracer final : public Tracer, quantum::OperationListener {
  public:
    CountTracer(const vm::Environment& environment, Effort effort, bool may_leak)
        : Tracer(environment, true),
          effort_(effort),
          may_leak_(may_leak),
          counter_(interpreter_.group().lanes, environment.simulation.platform),
          uncertain_(interpreter_.group().lanes, environment.simulation.platform),
          functions_(program_),
          leads_to_counts_(effort == Effort::Full ? find_code_leading_to(program_, may_count)
                                                  : std::vector<bool>()) {
        processor().listener = this;
    }

    ResourceCounts run() {
        follow_all_sides();
        counter_.finish_group();
        ResourceCounts counts = counter_.totals.counts();
        uncertain_.finish_group();
        const ResourceCounts uncertain = uncertain_.totals.counts();
        for (const auto table : {&ResourceCounts::ops, &ResourceCounts::native_gates}) {
            for (const auto& [name, usage] : uncertain.*table) {
                Usage& bounds = (counts.*table)[name];
                bounds = {std::numeric_limits<double>::quiet_NaN(), bounds.min, bounds.max + usage.max};
            }
        }
        if (!uncertain.native_gates.empty()) {
            counts.notes.emplace_back(
                "the program is too wide to simulate, so the Pauli gates that depend on its outcomes have "
                "bounds and no mean");
        }
        return counts;
    }

  private:
    bool has_all_shots() { return bits_.either_exactly(cursor_.guard, panicked_) == kTrue; }
    void require_all_shots() {
        if (!has_all_shots()) fail(Code::NotExpressible, "only some outcomes lead to this operation");
    }

    /// Returns whether nothing that the running side may still do matters.
    bool is_done() const { return effort_ == Effort::Full && !side_.may_reach(leads_to_counts_); }

    void start_group() override {
        counter_.start_group();
        uncertain_.start_group();
    }
    void allocated(Qubit qubit) override {
        require_all_shots();
        counter_.allocated(qubit);
    }
    void applying(const quantum::Request& gate, bool /*restores_outcome*/) override {
        const bool is_pauli =
            gate.controls.empty() && gate.operation.gate != nullptr && gate.operation.gate->is_pauli();
        if (is_pauli && effort_ == Effort::Full && !has_all_shots())
            return uncertain_.applying(gate, applies_to_some_);
        require_all_shots();
        counter_.applying(gate, applies_to_some_);
    }
    void measured(Qubit qubit, Readout readout, const lanes::Cell& reported) override {
        require_all_shots();
        counter_.measured(qubit, keeps_qubit() ? Readout::MeasureKeep : readout, reported);
    }
    /// The tracer runs a measurement that keeps its qubit as one that resets it, and then X.
    bool keeps_qubit() const {
        const vm::Instruction& instruction = program_.code[side_.next];
        return instruction.opcode == Opcode::Measure &&
               static_cast<Readout>(instruction.d) == Readout::MeasureKeep;
    }
    void count_call(const std::string& function) {
        require_all_shots();
        counter_.called(function);
    }

    Bit measure(Qubit qubit, Readout readout, Word position) override {
        processor().measure(qubit, readout, position);
        if (readout == Readout::Free || readout == Readout::Reset) return kFalse;
        return symbols_.new_measurement(false);
    }
    Bit herald(Qubit /*qubit*/) override { return may_leak_ ? symbols_.new_measurement(true) : kFalse; }
    void record_output(std::uint32_t /*site*/, std::span<const Word> /*values*/) override {}
    void call_module(const ModuleCall& call, std::span<const vm::Register> /*arguments*/) override {
        count_call(functions_.of_module(call.context.first, call.module, call.lookup));
    }
    void read_module(Context /*context*/, std::span<const vm::Register> results) override {
        for (const vm::Register where : results)
            at(where) = words_.all(symbols_.unknown("a module's answer"));
    }
    void call_plugin(const bytecode::Native& native) override { count_call(native.name); }

    void end(Ending /*ending*/, const bytecode::Panic* panic) override {
        if (panic == nullptr || has_guessed_) return;
        panicked_ = bits_.either_exactly(panicked_, cursor_.guard);
        if (effort_ == Effort::Quick || panicked_ == kTrue)
            fail(Code::NotExpressible, "the program panics with code {}: {}", panic->code,
                 printable(panic->message));
    }
    std::optional<bool> decide(Bit /*condition*/, std::optional<bool> /*advice*/) override {
        if (!is_done()) return std::nullopt;
        has_guessed_ = true;
        return false;
    }
    bool arrive_at_merge_point() override {
        if (effort_ == Effort::Quick &&
            (++merge_points_ > kQuickMergePoints || bits_.steps_taken() > kQuickBitSteps))
            fail(Code::LimitExceeded, "following all outcomes takes too long");
        return !is_done();
    }

    Effort effort_;
    /// The tracer draws no noise, but leakage gives a measurement a third outcome.
    bool may_leak_;
    ResourceCounter counter_;
    /// Counts the Pauli gates that only some outcomes lead to.
    ResourceCounter uncertain_;
    FunctionNames functions_;
    std::vector<bool> leads_to_counts_;
    /// The shots that have panicked.
    Bit panicked_ = kFalse;
    /// Whether an outcome has been chosen at will, after which a panic means nothing.
    bool has_guessed_ = false;

    std::uint64_t merge_points_ = 0;
};

}  // namespace

ResourceCounts count_without_simulating(const Program& program, const RunOptions& options, Effort effort) {
    static const std::atomic<bool> never = false;
    const vm::Executable& executable = program.executable();
    SimulationOptions simulation;
    simulation.simulator = Simulator::Coinflip;
    simulation.platform = options.simulation.platform;
    simulation.qubit_limit = options.simulation.qubit_limit;
    const vm::Environment environment{executable,
                                      simulation,
                                      0,
                                      bytecode::parse_arguments(executable.parameters, options.arguments),
                                      std::vector(executable.outputs.size(), false),
                                      options.stop != nullptr ? *options.stop : never};
    const bool may_leak =
        quantum::make_noise_model(options.simulation)->leakage != quantum::NoiseModel::Leakage::None;
    ResourceCounts counts = CountTracer(environment, effort, may_leak).run();
    counts.shots = options.shots;
    counts.is_sampled = false;
    return counts;
}

}  // namespace hugrun::analysis
