#pragma once

#include "hugrun/runtime/trace.hpp"
#include "runtime/analysis/event_names.hpp"
#include "runtime/analysis/places.hpp"
#include "runtime/analysis/trace/faults.hpp"
#include "runtime/quantum/operation_listener.hpp"
#include "runtime/vm/interpreter.hpp"

namespace hugrun::analysis {

/// Writes down the events of a group of one shot.
class EventRecorder final : public vm::Observer, quantum::OperationListener, FaultWatcher {
  public:
    /// The events go into `trace`, which must outlive this.
    EventRecorder(vm::Interpreter& interpreter, ShotTrace& trace);

    /// Gives the trace its result, the values of its outputs and its last event.
    static void complete(ShotTrace& trace, Shot result);

  private:
    bool watches(vm::Opcode opcode) const override;
    bool before_instruction() override;
    void after_native(const vm::Instruction& instruction) override;
    void start_group() override;
    void fail_group(Code code) override;

    void allocated(quantum::Qubit qubit) override;
    void applying(const quantum::Request& gate, bool restores_outcome) override;
    void measured(quantum::Qubit qubit, quantum::Readout readout, const lanes::Cell& reported) override;
    void injected(quantum::Qubit qubit, quantum::Pauli pauli, const lanes::Mask& mask) override;
    void note_fault(TraceEvent fault, const quantum::Gate* preceded) override;

    /// Adds an event at the current instruction.
    TraceEvent& add(TraceEvent event);
    void add_outputs_of_native();
    void start_call(const vm::Instruction& instruction);
    Datum decode(const bytecode::DatumDecoder& decoder, std::span<const vm::Register> registers);

    vm::Interpreter& interpreter_;
    ShotTrace& trace_;
    Places places_;
    FunctionNames functions_;
    std::size_t outputs_ = 0;
    /// The latest gate, and the index of its event.
    const quantum::Gate* gate_ = nullptr;
    std::size_t gate_event_ = 0;
    /// The event of the latest call on each context, whose result is read later. A plugin's call has none.
    std::map<std::pair<bytecode::Native::Role, Word>, std::size_t> calls_;
    /// The event of the call whose results the running native gives.
    std::optional<std::size_t> answered_call_;
};

}  // namespace hugrun::analysis
