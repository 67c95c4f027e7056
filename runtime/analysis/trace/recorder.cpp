#include "runtime/analysis/trace/recorder.hpp"

#include "extension/fail.hpp"
#include "runtime/base/stopped.hpp"

namespace hugrun::analysis {
namespace {

using quantum::Readout;
using vm::Opcode;
using Kind = TraceEvent::Kind;
using Role = bytecode::Native::Role;

/// Returns X for CX, and so on.
const quantum::Gate& without_own_controls(const quantum::Gate& gate) {
    const std::span all = quantum::gates();
    const auto found = std::ranges::find(all, std::optional(gate.id), &quantum::Gate::controlled);
    return found != all.end() ? without_own_controls(*found) : gate;
}

}  // namespace

EventRecorder::EventRecorder(vm::Interpreter& interpreter, ShotTrace& trace)
    : FaultWatcher(interpreter.processor()),
      interpreter_(interpreter),
      trace_(trace),
      places_(interpreter.executable()),
      functions_(interpreter.executable()) {
    interpreter.processor().listener = this;
}

void EventRecorder::start_group() {
    trace_.events.clear();
    outputs_ = 0;
    gate_ = nullptr;
    calls_.clear();
}

TraceEvent& EventRecorder::add(TraceEvent event) {
    // Whole stacks would make the cost of a deep recursion grow with its square.
    constexpr std::size_t kMostCalls = 32;
    const vm::Side& side = interpreter_.side();
    vm::CallStack stack = {side.next};
    for (std::size_t level = side.depth; level-- > 0 && stack.size() <= kMostCalls;)
        stack.push_back(side.frames[level].call);
    event.stack = places_.of(std::move(stack));
    if (event.stack == trace_.stacks.size()) trace_.stacks.push_back(places_.frames(event.stack));
    return trace_.events.emplace_back(std::move(event));
}

bool EventRecorder::watches(Opcode opcode) const {
    return info(opcode).effect >= bytecode::Effect::External || opcode == Opcode::Output ||
           opcode == Opcode::Exit;
}

bool EventRecorder::before_instruction() {
    // This ends the run as a stop does, and not in the middle of a plugin's call.
    if (trace_.events.size() >= TraceOptions::most_events()) throw Stopped();
    const vm::Side& side = interpreter_.side();
    const vm::Instruction& instruction = interpreter_.executable().code[side.next];
    if (instruction.opcode == Opcode::Native) {
        start_call(instruction);
    } else if (instruction.opcode == Opcode::Output && interpreter_.context().keeps(instruction.d)) {
        add({Kind::Output});
        ++outputs_;
    } else if (instruction.opcode == Opcode::Exit ||
               (instruction.opcode == Opcode::Return && side.depth == 0)) {
        add({Kind::End});
    }
    return true;
}

Datum EventRecorder::decode(const bytecode::DatumDecoder& decoder, std::span<const vm::Register> registers) {
    std::vector<Word> words;
    for (const vm::Register where : registers) words.push_back(interpreter_.side().read(where).word);
    return decoder(interpreter_.context(), words.data());
}

void EventRecorder::start_call(const vm::Instruction& instruction) {
    const bytecode::Native& native = interpreter_.executable().natives[instruction.d];
    const std::span operands = interpreter_.executable().operands_of(instruction);
    const auto context = [&] { return interpreter_.side().read(operands[0]).word; };
    answered_call_.reset();
    if (native.role == Role::ReadsGpuResult) answered_call_ = calls_.at({Role::CallsGpuModule, context()});
    if (native.role == Role::ReadsWasmResult) answered_call_ = calls_.at({Role::CallsWasmModule, context()});
    if (!FunctionNames::is_call(native)) return;

    const bool is_plugin = native.role == Role::CallsPlugin;
    (is_plugin ? answered_call_.emplace() : calls_[{native.role, context()}]) = trace_.events.size();
    add({.kind = Kind::Call,
         .name = functions_.of_call(instruction, interpreter_.side(), 0),
         .detail = to_json(decode(native.decode_arguments, operands.subspan(is_plugin ? 0 : 3)))});
}

void EventRecorder::add_outputs_of_native() {
    for (; outputs_ < interpreter_.group().results->records.size(); ++outputs_) add({Kind::Output});
}

void EventRecorder::after_native(const vm::Instruction& instruction) {
    add_outputs_of_native();
    if (!answered_call_) return;
    const vm::Executable& executable = interpreter_.executable();
    trace_.events[*answered_call_].value =
        decode(executable.natives[instruction.d].decode_results, executable.results_of(instruction));
}

void EventRecorder::fail_group(Code /*code*/) { add_outputs_of_native(); }

void EventRecorder::allocated(quantum::Qubit qubit) { add({Kind::Allocate, "QAlloc", {qubit}}); }

void EventRecorder::applying(const quantum::Request& gate, bool restores_outcome) {
    const auto& [row, qubits, angles] = gate.operation;
    if (row == nullptr && gate.controls.empty()) return;
    gate_ = row;
    gate_event_ = trace_.events.size();
    TraceEvent& event = add({Kind::Gate, std::string(gate.controls.size(), 'C'), gate.controls});
    event.name += row != nullptr ? row->name : "Phase";
    if (row != nullptr) event.qubits.insert(event.qubits.end(), qubits.begin(), qubits.begin() + row->qubits);
    Datum::List values;
    for (const double angle : std::span(angles).first(row != nullptr ? row->angles : 1))
        values.emplace_back().value = angle;
    if (!values.empty()) event.value.emplace().value = std::move(values);
    // A phase is drawn on the last of its controls.
    const quantum::Gate* const target = row != nullptr ? &without_own_controls(*row) : nullptr;
    event.target = target != nullptr ? target->name : "P";
    event.controls =
        static_cast<std::uint32_t>(event.qubits.size() - (target != nullptr ? target->qubits : 1));
    if (restores_outcome) event.detail = "restores the measured 1";
}

void EventRecorder::measured(quantum::Qubit qubit, Readout readout, const lanes::Cell& reported) {
    const Kind kind = readout == Readout::Free    ? Kind::Free
                      : readout == Readout::Reset ? Kind::Reset
                                                  : Kind::Measure;
    TraceEvent& event = add({kind, std::string(name_of(readout)), {qubit}});
    event.frees_qubit = !resets(readout);
    if (kind != Kind::Measure) return;
    event.value.emplace().value = reported.at(0) != 0;
    if (readout == Readout::MeasureLeaked) event.value->value = reported.at(0);
}

void EventRecorder::injected(quantum::Qubit qubit, quantum::Pauli pauli, const lanes::Mask& mask) {
    if (mask.empty()) return;
    add({.kind = Kind::Fault,
         .name = to_string(quantum::Fault{{pauli}}, 1),
         .qubits = {qubit},
         .detail = "injected by the program"});
}

void EventRecorder::note_fault(TraceEvent fault, const quantum::Gate* preceded) {
    add(std::move(fault));
    // A gate is written down before its noise is drawn, so a fault that precedes it changes places with it.
    std::vector<TraceEvent>& events = trace_.events;
    if (preceded != nullptr && preceded == gate_ && gate_event_ + 2 == events.size())
        std::swap(events[gate_event_++], events.back());
}

void EventRecorder::complete(ShotTrace& trace, Shot result) {
    auto output = result.outputs.begin();
    for (TraceEvent& event : trace.events) {
        if (event.kind != Kind::Output || output == result.outputs.end()) continue;
        event.name = output->tag;
        event.value = output++->datum;
    }
    // An output or an ending that was about to happen may have panicked.
    std::erase_if(trace.events, [&](const TraceEvent& event) {
        return (event.kind == Kind::Output && !event.value) ||
               (event.kind == Kind::End && result.ending == Ending::Panicked);
    });
    if (result.ending == Ending::Panicked) {
        trace.events.push_back({.kind = Kind::End, .stack = static_cast<std::uint32_t>(trace.stacks.size())});
        trace.stacks.push_back(result.stack);
    }
    // The faults of qubits that were still idle may follow the last instruction.
    const auto found = std::ranges::find(trace.events, Kind::End, &TraceEvent::kind);
    std::rotate(found, found + 1, trace.events.end());
    TraceEvent& end = trace.events.back();
    const bool has_returned = result.ending == Ending::Returned;
    end.name = has_returned ? "return" : result.ending == Ending::Exited ? "exit" : "panic";
    end.value.emplace().value = result.code;
    if (has_returned) end.value->value = result.returned;
    end.detail = result.message;
    trace.result = std::move(result);
}

}  // namespace hugrun::analysis
