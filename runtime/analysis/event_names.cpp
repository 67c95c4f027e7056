#include "runtime/analysis/event_names.hpp"

#include "extension/fail.hpp"
#include "runtime/analysis/inventory.hpp"

namespace hugrun::analysis {

using modules::Dialect;
using Role = bytecode::Native::Role;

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
    return fmt::format("{}:{}", linked.modules[module].name, to_string(linked.lookups[lookup]));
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
