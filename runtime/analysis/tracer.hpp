#pragma once

#include "runtime/analysis/symbols.hpp"
#include "runtime/analysis/words.hpp"
#include "runtime/bytecode/panic.hpp"
#include "runtime/modules/linker.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::analysis {

using quantum::Qubit;

/// A place in a run: an instruction's address, and then those of the calls in progress.
using CallStack = std::vector<vm::Address>;

/// A handle of `tket.gpu` or of `tket.wasm`.
using Context = std::pair<modules::Dialect, Word>;

struct ModuleCall {
    Context context;
    Word module;
    Word lookup;
};

/// Runs a program once for all outcomes of its measurements. A subclass gives meaning to qubits, outputs and
/// modules: `CircuitTracer` writes them down as a circuit, and `FaultTracer` simulates them.
///
/// It borrows the registers, the heap and the natives of a group of one shot, and keeps tokens in them. Where
/// an outcome decides a branch, or an operand that must be plain, the shots part into *ways*, which take
/// turns and rejoin as the sides of a group do. They share the heap, and write to it under their guards.
class Tracer {
  public:
    virtual ~Tracer() = default;

  protected:
    struct Way {
        vm::Side side;
        Cursor cursor;
    };

    /// The environment's simulator must be the coinflip one. A way is *doomed* if it runs straight into an
    /// exit or a panic.
    Tracer(const vm::Environment& environment, bool ends_doomed_ways_first);

    /// Throws `Error`, with the place, for what cannot be followed.
    void follow_all_ways();

    // A subclass defines these. Each is about the running way.

    /// Has the processor measure, reset or free a qubit, and returns the bit that is reported.
    virtual Bit measure(Qubit qubit, quantum::Readout readout, Word position) = 0;
    /// Is called for the output sites that the environment keeps.
    virtual void record_output(std::uint32_t site, std::span<const Word> values) = 0;
    virtual void call_module(const ModuleCall& call, std::span<const vm::Register> arguments) = 0;
    virtual void read_module(Context context, std::span<const vm::Register> results) = 0;
    virtual void dispose(Context /*context*/) {}
    /// `panic` is null for the other endings.
    virtual void end(Ending ending, const vm::Panic* panic) = 0;
    /// May choose one value of a condition for all the shots, so that they do not part. If exactly one value
    /// is not doomed, that is the `advice`.
    virtual std::optional<bool> decide(Bit /*condition*/, std::optional<bool> /*advice*/) {
        return std::nullopt;
    }
    /// Throws if the other way, which will meet this one, can never join it.
    virtual void require_level(const Cursor& /*other*/) const {}
    /// Takes over what the subclass keeps for the other way, and returns whether that was possible.
    virtual bool join(Cursor& /*other*/) { return true; }
    /// Is called at each instruction where ways may meet. Returns false to drop the way.
    virtual bool arrive() { return true; }

    // A subclass may use these.

    Word& at(vm::Register where) { return side_.registers.words[side_.base + where]; }
    Word read(vm::Register where) { return words_.within(sharing_guard(), at(where)); }
    /// Leaves the running way with only the shots in which the register has one plain value. The rest run the
    /// instruction again, so this comes before its effects.
    Word settle(vm::Register where) { return at(where) = settled(at(where)); }
    /// The guard for what all ways share. Shots that have ended need not be protected from a write.
    Bit sharing_guard() const { return waiting_.empty() ? kTrue : cursor_.guard; }
    /// Returns the registers of all frames that are in use. The way must be at a meeting.
    std::vector<std::uint32_t> live_registers() const;
    bool is_stopped() const;

    const vm::Executable& program_;
    lanes::Pool pool_;
    vm::Group group_;
    Symbols symbols_;
    Bits& bits_;
    Words words_;
    /// These two are the running way's.
    vm::Side& side_;
    Cursor& cursor_;
    std::vector<Way> waiting_;
    /// Where shots parted that were all together until then.
    CallStack outermost_branch_;
    /// Whether the present gate is for only some of the way's shots, which the guard then names.
    bool applies_to_some_ = false;
    /// The arrays that are allocated, with their sizes in words.
    std::unordered_map<Word, std::uint32_t> array_sizes_;

  private:
    // tracer.cpp
    /// These two return false once the running way has ended.
    bool execute_or_panic(const vm::Instruction& instruction);
    bool execute(const vm::Instruction& instruction);
    Word compute(const vm::Instruction& instruction);
    void access(const vm::Instruction& instruction);
    void release(Word array, std::uint32_t size_index);
    void output(const vm::Instruction& instruction);
    void measure(const vm::Instruction& instruction);
    void call(const vm::Instruction& instruction);
    void give_back(const vm::Instruction& instruction);
    void call_native(const vm::Instruction& instruction);
    void require_plain_arrays(const vm::Instruction& instruction);

    // ways.cpp
    std::array<Bit, 2> split(Bit condition);
    Word settled(Word word);
    void branch(const vm::Instruction& instruction, Bit condition, vm::Address target);
    void jump(const vm::Instruction& instruction, vm::Address target);
    void note_fork();
    Way& part(std::array<Bit, 2> guards);
    bool is_doomed(vm::Address address) const;
    /// Lets the way that is furthest behind run, with all that can join it.
    void take_turns();
    void resume(std::size_t index);
    bool merge(Way& other);

    bool ends_doomed_ways_first_;
    bool has_way_ended_ = false;
    vm::Results results_;
};

}  // namespace hugrun::analysis
