#include "runtime/analysis/circuit_tracer.hpp"

#include "extension/fail.hpp"
#include "runtime/analysis/inventory.hpp"
#include "runtime/decoders/cudaq_qec.hpp"
#include "runtime/ops/latency.hpp"

namespace hugrun::analysis {

CircuitTracer::CircuitTracer(const vm::Environment& environment, std::optional<Route> route)
    : Tracer(environment, route.has_value()),
      route(std::move(route)),
      timeline(symbols_),
      modules_(modules_of(program_, modules::Dialect::Gpu)),
      wasm_modules_(modules_of(program_, modules::Dialect::Wasm)) {
    if (this->route) checks.emplace(timeline, *this->route);
    bits_.keeps_derivations = this->route && !this->route->sites.empty();
    processor().recorder = &timeline;
    processor().faults().script = &timeline;
}

std::optional<CallStack> CircuitTracer::open_branch() const {
    return cursor_.splits.empty() || is_stopped() ? std::nullopt : std::optional(outermost_branch_);
}

Bit CircuitTracer::measure(Qubit qubit, quantum::Readout readout, Word position) {
    const bool is_seen = readout != quantum::Readout::Free && readout != quantum::Readout::Reset;
    const Bit outcome = is_seen ? timeline.measure(qubit) : kFalse;
    processor().measure(qubit, readout, position);
    return outcome;
}

void CircuitTracer::record_output(std::uint32_t site, std::span<const Word> values) {
    Step step{.kind = Step::Kind::Output, .key = {site}};
    for (const Word value : values) {
        const Word there = words_.within(cursor_.guard, value);
        if (words_.compute(vm::Opcode::ShrU, there, 1) != 0)
            fail(Code::NotExpressible, "the output {} is neither a bool nor always 0 or 1",
                 printable(program_.outputs[site].tag));
        step.bits.push_back(words_.digits(there)[0]);
    }
    timeline.add(std::move(step));
}

void CircuitTracer::call_module(const ModuleCall& call, std::span<const vm::Register> arguments) {
    const bool is_wasm = call.context.first == modules::Dialect::Wasm;
    ops::start_latency(environment_.simulation.noise, processor().clocks(),
                       {*(is_wasm ? wasm_modules_ : modules_), call.context.second, call.module, call.lookup},
                       [&] { return make_plain(arguments[0]); });
    if (is_wasm) {
        answers_[call.context] = symbols_.unknown("a WebAssembly module's answer");
        return;
    }
    const std::string& module = modules_->modules[call.module].name;
    if (module != decoders::kModuleName) {
        answers_[call.context] = symbols_.unknown("the answer of the module " + printable(module));
        return;
    }
    const decoders::FunctionRow& function = decoders::function_of(modules_->lookups[call.lookup]);
    const TracedCall::Kind kind = function.function == decoders::Function::Enqueue ? TracedCall::Kind::Enqueue
                                  : function.function == decoders::Function::Reset
                                      ? TracedCall::Kind::Reset
                                      : TracedCall::Kind::GetCorrections;
    if (kind == TracedCall::Kind::GetCorrections) reads_corrections = true;
    if (route) {
        const Word size = kind == TracedCall::Kind::Reset ? 0 : make_plain(arguments[1]);
        if (size > 64) fail(Code::InvalidOption, "{} takes at most 64 bits, not {}", function.name, size);
        Step step{.kind = Step::Kind::Call,
                  .key = {static_cast<Word>(kind), make_plain(arguments[0]), call.context.second, size}};
        if (kind == TracedCall::Kind::Enqueue) {
            const Words::Digits digits = words_.digits(read(arguments[2]));
            step.bits.assign(digits.begin(), digits.begin() + size);
        }
        timeline.add(std::move(step));
        if (cursor_.next > route->last_step_with_gates) processor().recorder = nullptr;
    }
    // Where another side has an unread call on this context, the answers of both stay unknown.
    if (waiting_.empty()) answers_.erase(call.context);
}

void CircuitTracer::read_module(Context context, std::span<const vm::Register> results) {
    ops::finish_latency(processor().clocks(), context.first, context.second);
    for (const vm::Register where : results) at(where) = words_.all(answers_[context]);
}

void CircuitTracer::end(Ending how, const bytecode::Panic* panic) {
    ending = how;
    if (panic != nullptr) {
        fail(Code::NotExpressible, "{} with code {}: {}",
             cursor_.guard == kTrue ? "the program panics" : "some outcomes lead to a panic", panic->code,
             printable(panic->message));
    }
    // For a decoder, the branch that leads here is a check.
    if (route && how == Ending::Exited && cursor_.guard != kTrue)
        fail(Code::NotExpressible, "some shots exit");
    timeline.end();
}

std::optional<bool> CircuitTracer::decide(Bit condition, std::optional<bool> advice) {
    if (!bits_.keeps_derivations || cursor_.guard != kTrue) return std::nullopt;
    return checks->decide(side_.call_stack(), condition, advice);
}

}  // namespace hugrun::analysis
