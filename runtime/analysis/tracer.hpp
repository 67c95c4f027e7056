#pragma once

#include "runtime/analysis/inventory.hpp"
#include "runtime/analysis/timeline.hpp"
#include "runtime/analysis/words.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::analysis {

/// Runs a program once for all outcomes of its measurements, and fills a timeline.
///
/// It borrows the registers, the heap and the natives of a group of one shot, and keeps tokens in them. Where
/// an outcome decides a branch, or an operand that must be plain, the shots part into *ways*, which take
/// turns and rejoin as the sides of a group do. They share the heap, and write to it under their guards.
class Tracer {
  public:
    /// The outputs that `environment` keeps become steps. Its simulator is the coinflip one. `for_decoder` is
    /// as in `CircuitOptions`.
    Tracer(const vm::Environment& environment, bool for_decoder);

    /// Throws `Error` for a program that is no circuit.
    void run();

    const Timeline& timeline() const { return timeline_; }
    bool reads_corrections = false;
    /// As in `Circuit`.
    std::string left_out;

  private:
    struct Way {
        vm::Side side;
        Cursor cursor;
    };

    // tracer.cpp
    void follow_all_ways();
    /// Returns false once the running way has ended.
    bool execute(const vm::Instruction& instruction);
    Word& at(vm::Register where) { return side_.registers.words[side_.base + where]; }
    Word read(vm::Register where) { return words_.within(cursor_.guard, at(where)); }
    Word compute(const vm::Instruction& instruction);
    void access(const vm::Instruction& instruction);
    void release(Word array, std::uint32_t size_index);
    void output(const vm::Instruction& instruction);
    void measure(const vm::Instruction& instruction);
    void call(const vm::Instruction& instruction);
    void give_back(const vm::Instruction& instruction);
    void call_native(const vm::Instruction& instruction);
    void call_module(std::span<const vm::Register> operands);
    void require_plain_arrays(const vm::Instruction& instruction);

    // ways.cpp
    std::array<Bit, 2> split(Bit condition);
    /// Leaves the running way with only the shots in which the register has one plain value. The rest run the
    /// instruction again, so this comes before its effects.
    Word settle(vm::Register where);
    void branch(const vm::Instruction& instruction, Bit condition, vm::Address target);
    void jump(const vm::Instruction& instruction, vm::Address target);
    Way& part(std::array<Bit, 2> guards);
    bool is_doomed(vm::Address address) const;
    /// Lets the way that is furthest behind run, with all that can join it.
    void take_turns();
    void resume(std::size_t index);
    bool merge(Way& other);

    const vm::Executable& program_;
    std::shared_ptr<const gpu::Linked> modules_;
    bool for_decoder_;
    lanes::Pool pool_;
    vm::Group group_;
    vm::Results results_;
    Timeline timeline_;
    Words words_;
    /// These two are the running way's.
    vm::Side& side_;
    Cursor& cursor_;
    std::vector<Way> waiting_;
    std::unordered_map<Word, Bit> answers_;  // By context: every bit of what its module answers.
    std::unordered_map<Word, std::uint32_t> array_sizes_;  // In words, by handle.
};

}  // namespace hugrun::analysis
