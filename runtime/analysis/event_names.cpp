#include "runtime/analysis/event_names.hpp"

#include "extension/fail.hpp"
#include "runtime/analysis/inventory.hpp"
#include "runtime/decoders/cudaq_qec.hpp"

namespace hugrun::analysis {

using modules::Dialect;
using Role = bytecode::Native::Role;

namespace {

/// Programs look up the decoders' functions by their ids, which say nothing to people.
std::string function_name(std::string_view module, const modules::Lookup& lookup) {
    try {
        if (module == decoders::kModuleName) return std::string(decoders::function_of(lookup).name);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the user has supplied a module of that name.
    }
    return to_string(lookup);
}

}  // namespace

std::string_view name_of(quantum::Readout readout) {
    using enum quantum::Readout;
    switch (readout) {
        case Free: return "QFree";
        case Reset: return "Reset";
        case MeasureFree: return "MeasureFree";
        case MeasureLeaked: return "MeasureLeaked";
        case MeasureReset: return "MeasureReset";
        case MeasureKeep: return "Measure";
        case MeasureIdeal: return "measure_ideal";
    }
    return {};
}

std::string name_of(const quantum::Site& site, const quantum::Fault& fault) {
    using Reading = quantum::Fault::Reading;
    if (site.source != quantum::Site::Source::Measurement) return to_string(fault, site.is_pair() ? 2 : 1);
    return fault.reading == Reading::Any    ? "flip"
           : fault.reading == Reading::Zero ? "flip of 0"
                                            : "flip of 1";
}

FunctionNames::FunctionNames(const bytecode::Executable& executable)
    : executable_(executable),
      gpu_(modules_of(executable, Dialect::Gpu)),
      wasm_(modules_of(executable, Dialect::Wasm)) {}

bool FunctionNames::is_call(const bytecode::Native& native) {
    return native.role == Role::CallsGpuModule || native.role == Role::CallsWasmModule ||
           native.role == Role::CallsPlugin;
}

std::string FunctionNames::of_module(Dialect dialect, Word module, Word lookup) const {
    const modules::Linked& linked = dialect == Dialect::Gpu ? *gpu_ : *wasm_;
    const auto [entry, is_new] = names_.try_emplace({dialect, module, lookup});
    const std::string& name = linked.modules[module].name;
    if (is_new) entry->second = name + ':' + function_name(name, linked.lookups[lookup]);
    return entry->second;
}

std::string FunctionNames::of_call(const bytecode::Instruction& instruction, const vm::Side& side,
                                   lanes::Lane lane) const {
    const bytecode::Native& native = executable_.natives[instruction.d];
    if (native.role == Role::CallsPlugin) return native.name;
    const std::span operands = executable_.operands_of(instruction);
    return of_module(native.role == Role::CallsGpuModule ? Dialect::Gpu : Dialect::Wasm,
                     side.read(operands[1]).at(lane), side.read(operands[2]).at(lane));
}

}  // namespace hugrun::analysis
