#pragma once

#include "runtime/analysis/checks.hpp"

namespace hugrun::analysis {

/// Fills a timeline with the circuit that a program performs.
class CircuitTracer final : public Tracer {
  public:
    /// The outputs that `environment` keeps become steps. With a route, the trace is for a decoder: calls of
    /// `cudaq-qec` become steps too, and only the route's path is followed at its checks.
    CircuitTracer(const vm::Environment& environment, std::optional<Route> route);

    /// Throws `Error` for a program that is no circuit.
    void run() { follow_all_sides(); }
    /// After `run` has thrown, returns the branch at which the shots had split, if they had.
    std::optional<CallStack> open_branch() const;

    /// Returns a clause on each way in which the timeline's channels differ from the noise model.
    std::vector<std::string> approximations() { return processor().faults().model().approximations; }

    const std::optional<Route> route;
    Timeline timeline;
    /// It is there if the route is.
    std::optional<Checks> checks;
    bool reads_corrections = false;
    /// How the shots ended, if they did.
    std::optional<Ending> ending;
    /// It becomes `Circuit::left_out`.
    std::string left_out;

  private:
    Bit measure(Qubit qubit, quantum::Readout readout, Word position) override;
    Bit herald(Qubit qubit) override {
        return processor().faults().has_leakage() ? timeline.measure(qubit, true) : kFalse;
    }
    void record_output(std::uint32_t site, std::span<const Word> values) override;
    void call_module(const ModuleCall& call, std::span<const vm::Register> arguments) override;
    void read_module(Context context, std::span<const vm::Register> results) override;
    void end(Ending how, const bytecode::Panic* panic) override;
    std::optional<bool> decide(Bit condition, std::optional<bool> advice) override;
    void require_mergeable(const Cursor& other) const override { timeline.require_mergeable(cursor_, other); }

    std::shared_ptr<const modules::Linked> modules_;
    std::shared_ptr<const modules::Linked> wasm_modules_;
    /// Gives for each context the value of every bit that its module answers.
    std::map<Context, Bit> answers_;
};

}  // namespace hugrun::analysis
