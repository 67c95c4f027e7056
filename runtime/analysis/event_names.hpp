#pragma once

#include "runtime/modules/linker.hpp"
#include "runtime/noise/script.hpp"
#include "runtime/quantum/readout.hpp"
#include "runtime/vm/side.hpp"

// The names that traces and counts give to what a shot does.
namespace hugrun::analysis {

/// Returns the name of the op that reads a qubit out like this.
std::string_view name_of(quantum::Readout readout);

/// Returns a fault's name, as `TraceEvent::name` describes it.
std::string name_of(const quantum::Site& site, const quantum::Fault& fault);

/// Names the functions of modules and plugins that a program calls.
class FunctionNames {
  public:
    explicit FunctionNames(const bytecode::Executable& executable);

    /// Returns whether a native starts a call of a module or of a plugin.
    static bool is_call(const bytecode::Native& native);

    /// Returns `module:function`, for the numbers that a call has as operands.
    std::string of_module(modules::Dialect dialect, Word module, Word lookup) const;
    /// Returns the name of what a native calls for one lane of a side.
    std::string of_call(const bytecode::Instruction& instruction, const vm::Side& side,
                        lanes::Lane lane) const;

  private:
    const bytecode::Executable& executable_;
    std::shared_ptr<const modules::Linked> gpu_;
    std::shared_ptr<const modules::Linked> wasm_;
    mutable std::map<std::tuple<modules::Dialect, Word, Word>, std::string> names_;
};

}  // namespace hugrun::analysis
