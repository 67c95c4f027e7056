#pragma once

#include <functional>
#include <span>
#include <string>

#include "hugrun/runtime/shot.hpp"
#include "runtime/bytecode/opcode.hpp"
#include "runtime/lanes/cell.hpp"

// The bytecode only passes these on. The layers that run it define them.
namespace hugrun::modules {
class CallLog;
struct Journal;
}  // namespace hugrun::modules
namespace hugrun::vm {
class NativeContext;
}

namespace hugrun::bytecode {

/// Turns the slots of a value into what the user sees.
using DatumDecoder = std::function<Datum(vm::NativeContext& group, const Word* slots)>;

/// An op that is written in C++. This row says all that the optimiser, the interpreter and the analyses know
/// about it. It ends the run by throwing `Panic` or `Error`.
struct Native {
    /// Says how a function that is written for one shot runs for a group of them.
    enum class Lifting : std::uint8_t {
        /// It runs once for each list of operands that some shots have, with those shots active.
        BySide,
        /// It runs for each shot, or only once if the operands are uniform. It must not touch arrays, qubits
        /// or a side's locals.
        ByShot,
        /// It runs for each shot, even if the operands are uniform.
        AlwaysByShot,
    };

    /// Tells the analyses what the native does with its operands.
    enum class Role : std::uint8_t {
        /// It may look at any of its operands, and at the contents of any array among them.
        Opaque,
        /// It looks at its operands, but at most copies the elements of arrays.
        IgnoresElements,
        /// It looks at none of its operands, and at most stores them.
        IgnoresOperands,
        /// It looks at a list and an index, and only stores the operands after them.
        EditsList,
        /// It calls code that the user registered. The operands and results are that code's flat values.
        CallsPlugin,
        /// These two close a module's context, which is their one operand.
        DisposesGpuContext,
        DisposesWasmContext,
        /// These two start a call. The operands are the context, the module, the lookup and the arguments.
        CallsGpuModule,
        CallsWasmModule,
        /// These two give the results of the call that is pending on a context, which is their one operand.
        ReadsGpuResult,
        ReadsWasmResult,
    };

    /// The name is only shown to people. No code tests it, since a plugin's function may have any name.
    std::string name;
    Effect effect;
    std::function<void(vm::NativeContext& group, const Word* operands, Word* results)> run = {};
    Lifting lifting = Lifting::BySide;
    /// Takes the operands of all the active shots at once. If it is set, it replaces running `run` for each
    /// shot of a wide group. If there is no `run`, it is always used.
    std::function<void(vm::NativeContext& group, std::span<const lanes::Cell> operands,
                       std::span<lanes::Cell> results)>
        run_wide = {};
    Role role = Role::Opaque;
    /// A native that calls a module or a plugin has these, to show its flat arguments or results as a list.
    DatumDecoder decode_arguments = {};
    DatumDecoder decode_results = {};
};

/// Holds what an extension keeps outside a group's registers and arrays. Each thread has its own.
class Resources {
  public:
    virtual ~Resources() = default;
    /// Receives, once, the log in which calls with side effects are to be recorded.
    virtual void use_log(modules::CallLog&) {}
    /// Is called when a group starts. The journal lasts until `end_shot` has returned.
    virtual void start_shot(modules::Journal&) {}
    /// Releases what the shots of a group still hold, however they ended.
    virtual void end_shot() noexcept = 0;
    /// Is called in place of `end_shot` while the log has pending shots, whose state must be kept.
    virtual void end_with_pending_shots(bool /*has_group_finished*/) noexcept { end_shot(); }
};

}  // namespace hugrun::bytecode
