// runtime/analysis: answers questions about a program that sampling its outputs cannot.
//
// Each analysis observes the ordinary interpreter. Start with `Tracer` below, which runs a program once for
// all outcomes of its measurements. circuit.cpp uses it to write a Stim circuit, and single_faults.cpp to try
// every fault. To add an analysis, write a `vm::Observer` for instructions, a `quantum::OperationListener`
// for gates, or a `quantum::FaultScript` to choose faults, and declare its entry point in a public header.

#pragma once

#include "runtime/analysis/symbols.hpp"
#include "runtime/analysis/words.hpp"
#include "runtime/bytecode/panic.hpp"
#include "runtime/modules/linker.hpp"
#include "runtime/vm/interpreter.hpp"

namespace hugrun::analysis {

using quantum::Qubit;
using vm::CallStack;

/// A handle of `tket.gpu` or of `tket.wasm`.
using Context = std::pair<modules::Dialect, Word>;

struct ModuleCall {
    Context context;
    Word module;
    Word lookup;
};

/// Runs a program once for all the outcomes of its measurements. A subclass gives meaning to qubits, outputs
/// and modules: `CircuitTracer` writes them down as a circuit, and `FaultTracer` simulates them.
///
/// The ordinary interpreter runs the program as one shot, with the tracer as its observer. Words that depend
/// on outcomes are tokens (see `Words`), and the tracer takes over the instructions that would look at one.
/// Where a token decides a branch, or an operand that must be plain, the side splits. Its shots are described
/// by a *guard*, a Boolean function of the outcomes, where a group's side has a mask. The sides share the
/// heap, and write to it under their guards.
class Tracer : vm::Observer {
  protected:
    struct GuardedSide {
        vm::Side side;
        Cursor cursor;
    };

    /// The environment's simulator must be the coinflip one. A *dead end* is code that runs straight into an
    /// exit or a panic.
    Tracer(const vm::Environment& environment, bool runs_dead_ends_first);

    /// Throws `Error`, with the place, for what cannot be followed.
    void follow_all_sides();

    // A subclass defines these. Each is about the running side.

    /// Has the processor measure, reset or free a qubit, and returns the bit that is reported.
    virtual Bit measure(Qubit qubit, quantum::Readout readout, Word position) = 0;
    /// Returns whether the qubit that has just been measured is reported to have leaked.
    virtual Bit herald(Qubit /*qubit*/) { return kFalse; }
    /// Is called for the output sites that the environment keeps.
    virtual void record_output(std::uint32_t site, std::span<const Word> values) = 0;
    virtual void call_module(const ModuleCall& call, std::span<const vm::Register> arguments) = 0;
    virtual void read_module(Context context, std::span<const vm::Register> results) = 0;
    virtual void dispose(Context /*context*/) {}
    /// Is told of a call of a plugin, whose results are unknown unless they depend on its operands alone.
    virtual void call_plugin(const bytecode::Native& /*native*/) {}
    /// Is called when the side's shots end. `panic` is null for the other endings.
    virtual void end(Ending ending, const bytecode::Panic* panic) = 0;
    /// May choose one value of a condition for all the shots, so that the side does not split. If exactly one
    /// value avoids a dead end, that is the `advice`.
    virtual std::optional<bool> decide(Bit /*condition*/, std::optional<bool> /*advice*/) {
        return std::nullopt;
    }
    /// Throws if the other side, which will meet this one, can never merge with it.
    virtual void require_mergeable(const Cursor& /*other*/) const {}
    /// Takes over what the subclass keeps for the other side, and returns whether that was possible.
    virtual bool absorb(Cursor& /*other*/) { return true; }
    /// Is called at each merge point. Returns false to drop the side.
    virtual bool arrive_at_merge_point() { return true; }

    // A subclass may use these.

    Word& at(vm::Register where) { return side_.registers.words[side_.base + where]; }
    /// Returns a register's word, simplified for the shots of the running side.
    Word read(vm::Register where) { return words_.within(sharing_guard(), at(where)); }
    /// Leaves the running side with only the shots in which the register has one plain value. The rest run
    /// the instruction again, so this must come before its effects.
    Word make_plain(vm::Register where) { return at(where) = split_by_value(at(where)); }
    /// Returns the guard for what all sides share. Shots that have ended need not be protected from a write.
    Bit sharing_guard() const { return waiting_.empty() ? kTrue : cursor_.guard; }
    /// Returns the live registers of all the calls in progress. The side must be at a merge point.
    std::vector<std::uint32_t> live_registers() const;
    bool is_stopped() const { return environment_.interrupt; }
    quantum::Processor& processor() { return interpreter_.processor(); }
    Word* heap() { return interpreter_.group().heap.words(); }

    const vm::Environment& environment_;
    const vm::Executable& program_;
    lanes::Pool pool_;
    vm::Interpreter interpreter_;
    vm::Side& side_;
    Symbols symbols_;
    Bits& bits_;
    Words words_;
    /// The running side's.
    Cursor& cursor_;
    std::vector<GuardedSide> waiting_;
    /// The place of the latest split at which all shots had been together until then.
    CallStack outermost_branch_;
    /// Whether the present gate is for only some of the side's shots, which the guard then describes.
    bool applies_to_some_ = false;
    /// The arrays that are allocated, with their sizes in words.
    std::unordered_map<Word, std::uint32_t> array_sizes_;

  private:
    // These are in tracer.cpp.
    bool watches(vm::Opcode /*opcode*/) const override { return true; }
    bool hides_values() const override { return true; }
    bool before_instruction() override;
    /// Takes note of what the interpreter did for the instruction at this address.
    void after_instruction(vm::Address address);
    void end_side(Ending ending, const bytecode::Panic* panic);

    /// Each of these runs an instruction and returns true, or returns false to leave it to the interpreter.
    bool take_over(const vm::Instruction& instruction);
    bool compute(const vm::Instruction& instruction);
    bool access(const vm::Instruction& instruction);
    bool call_native(const vm::Instruction& instruction);

    void output(const vm::Instruction& instruction);
    void measure(const vm::Instruction& instruction);
    void require_plain_arrays(const vm::Instruction& instruction);

    // These are in tracer_sides.cpp.
    std::array<Bit, 2> guards_by(Bit condition);
    Word split_by_value(Word word);
    void branch(Bit condition, vm::Address target);
    void note_jump(vm::Side& side, Cursor& cursor, vm::Address from, vm::Address target) const;
    void note_split();
    GuardedSide& split(std::array<Bit, 2> guards);
    bool is_dead_end(vm::Address address) const;
    /// Lets the side that is furthest behind run, merged with all those that can merge with it.
    void choose_side();
    void resume_last();
    bool merge(GuardedSide& other);

    bool runs_dead_ends_first_;
    bool is_side_running_ = true;
    bool has_any_side_ended_ = false;
    /// The instruction that the interpreter was last left to run, until its effects have been noted.
    std::optional<vm::Address> left_to_interpreter_;
    vm::Results results_;
};

}  // namespace hugrun::analysis
