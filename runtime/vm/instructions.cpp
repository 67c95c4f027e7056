// The instructions that are too long for the interpreter's loop, and those on columns.

#include "runtime/bytecode/panic.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::vm {
namespace {

lanes::Operation operation(Opcode opcode) { return {info(opcode).evaluate, info(opcode).evaluate_wide}; }

}  // namespace

void Group::compute(const Instruction& instruction) {
    const auto [opcode, a, b, c, d] = instruction;
    pace_.count(Pace::Step::OnColumns);
    const Cell first = read_register(b);
    if (opcode == Opcode::Select)
        return write_register(a, lanes_.select(first, read_register(c), read_register(d)));
    if (opcode == Opcode::Apply)
        return write_register(a, lanes_.apply({executable().scalar_functions[d]}, first, read_register(c)));
    if (opcode == Opcode::LoadStatic) {
        const Word* const table = executable().static_data.data() + d;
        if (first.is_full())
            return write_register(
                a, lanes_.for_each_lane([&](lanes::Lane lane) { return table[first.at(lane)]; }));
        // A value that no active lane has may be out of bounds.
        if (const std::optional<Word> index = lanes_.agreed(first)) return write_register(a, {table[*index]});
        const auto [low, high] = first.column->values;
        return write_register(a, lanes_.select(lanes_.apply(operation(Opcode::Eq), first, {high}),
                                               {table[high]}, {table[low]}));
    }
    const Cell second = info(opcode).format == Format::Immediate ? Cell{extended(c)} : read_register(c);
    write_register(a, lanes_.apply(operation(plain(opcode)), first, second));
}

void Group::access(const Instruction& instruction) {
    const auto [opcode, a, b, c, d] = instruction;
    if (opcode == Opcode::Free) {
        for (const lanes::Lanes::Class& each : lanes_.classes(read_register(a)))
            lanes_.within(each.mask, [&] { heap_.free(each.value, instruction.d); });
        return;
    }
    const bool reads = info(opcode).results == 1;
    const Cell index = read_register(reads ? c : b);
    if (index.column && (opcode == Opcode::Take || opcode == Opcode::Put) &&
        !lanes_.apply(operation(Opcode::LtU), index, {d}).is_same({1})) {
        throw Panic{kMisusePanic, kOutOfBounds};
    }
    const Cell array = read_register(reads ? b : a);
    const Cell flag = array.column || index.column ? lanes_.apply(operation(Opcode::Add), array, index)
                                                   : Cell{array.word + index.word};
    // Writing to another address in each lane takes a column for each, and is far slower than in single
    // shots.
    const bool is_scattered = flag.is_full() && (!reads || opcode == Opcode::Take);
    const Clock::time_point start = is_scattered ? Clock::now() : Clock::time_point();
    if (opcode != Opcode::Load && opcode != Opcode::Store) {
        const bool puts = opcode == Opcode::Put;
        if (!heap_.gather(flag, 0).is_same({puts ? 1U : 0U}))
            throw Panic{kMisusePanic, puts ? kNotBorrowed : kBorrowed};
        if (puts || opcode == Opcode::Take) heap_.scatter(flag, 0, {puts ? 0U : 1U});
    }
    pace_.count(Pace::Step::OnColumns);
    reads ? write_register(a, heap_.gather(flag, d)) : heap_.scatter(flag, d, read_register(c));
    if (!is_scattered) return;
    pace_.count_merging(Clock::now() - start);
    pace_.sample_if_overdue(lanes_);
}

void Group::output(const Instruction& instruction) {
    if (!keeps(instruction.d)) return;
    const Cell operand = read_register(listed(instruction)[0]);
    const std::optional<std::uint32_t> length = executable().outputs[instruction.d].length;
    if (!length) return results_->output(lanes_, side_.next_record, instruction.d, {&operand, 1});
    for (std::uint32_t i = 0; i < *length; ++i) cells_.push_back(heap_.gather(operand, *length + i));
    results_->output(lanes_, side_.next_record, instruction.d, cells_);
    cells_.clear();
}

void Group::output(std::uint32_t site, Datum prepared) {
    const Cell index{results_->prepared.size()};
    results_->prepared.push_back(std::move(prepared));
    results_->output(lanes_, side_.next_record, site, {&index, 1});
}

void Group::allocate_qubit(const Instruction& instruction) {
    const Word position = processor_.allocation_draws() ? uniform(read_register(instruction.b)) : 0;
    write_register(instruction.a, {processor_.allocate(position)});
}

void Group::apply_gate(const Instruction& instruction) {
    const quantum::Gate& gate = quantum::gates()[instruction.d];
    const std::span operands = listed(instruction);
    const Word position = processor_.gates_draw() ? uniform(read_register(operands.back())) : 0;
    quantum::Operation operation{&gate};
    if (const Cell first = read_register(operands[0]);
        first.column && gate.is_pauli() && !modifiers().is_modified()) {
        for (const lanes::Lanes::Class& each : lanes_.classes(first))
            lanes_.within(each.mask, [&] { processor_.apply({&gate, {each.value}}, position); });
        return;
    }
    for (unsigned i = 0; i < gate.qubits; ++i) operation.qubits[i] = uniform(read_register(operands[i]));
    for (unsigned i = 0; i < gate.angles; ++i)
        operation.angles[i] = as_real(uniform(read_register(operands[gate.qubits + i])));
    processor_.apply(operation, position);
}

void Group::measure(const Instruction& instruction) {
    const Word qubit = uniform(read_register(instruction.b));
    const Word position = uniform(read_register(instruction.c));
    Cell outcome = processor_.measure(qubit, static_cast<quantum::Readout>(instruction.d), position);
    write_register(instruction.a, std::move(outcome));
}

void Group::call_native(const Instruction& instruction) {
    const Native& native = executable().natives[instruction.d];
    const std::span operands = listed(instruction);
    const std::span results(operands.data() + operands.size(), instruction.c);
    if (task_.size == 1 && native.run) {
        // A single shot's registers are all plain words.
        if (words_.size() < operands.size() + results.size()) words_.resize(operands.size() + results.size());
        Word* const words = words_.data();
        Word* const registers = side_.registers.words.data() + side_.base;
        for (std::size_t i = 0; i < operands.size(); ++i) words[i] = registers[operands[i]];
        lane_ = 0;
        native.run(*this, words, words + operands.size());
        for (std::size_t i = 0; i < results.size(); ++i) registers[results[i]] = words[operands.size() + i];
        return;
    }
    // Shots that are run again may have been given different answers for the same operands.
    const auto differs = [&](Register where) { return !lanes_.agreed(read_register(where)); };
    const bool is_by_shot =
        native.lifting != Native::Lifting::BySide && task_.size > 1 &&
        (native.lifting == Native::Lifting::AlwaysByShot || (native.run_wide && calls_.is_replaying()) ||
         std::ranges::any_of(operands, differs));
    pace_.count(is_by_shot ? Pace::Step::ByShot : Pace::Step::Shared);
    if (!native.run || (is_by_shot && native.run_wide)) return call_wide(instruction);
    words_.resize(operands.size() + results.size());
    if (is_by_shot) return call_by_shot(instruction);
    for (std::size_t i = 0; i < operands.size(); ++i) words_[i] = uniform(read_register(operands[i]));
    native.run(*this, words_.data(), words_.data() + operands.size());
    for (std::size_t i = 0; i < results.size(); ++i)
        write_register(results[i], {words_[operands.size() + i]});
}

void Group::call_wide(const Instruction& instruction) {
    const std::span operands = listed(instruction);
    for (const Register where : operands) cells_.push_back(read_register(where));
    cells_.resize(operands.size() + instruction.c);
    const std::size_t recorded = calls_.bytes();
    const Clock::time_point start = calls_.is_recording() ? Clock::now() : Clock::time_point();
    executable().natives[instruction.d].run_wide(*this, std::span(cells_).first(operands.size()),
                                                 std::span(cells_).last(instruction.c));
    if (calls_.bytes() != recorded) pace_.count_calling(Clock::now() - start);
    for (std::size_t i = operands.size(); i < cells_.size(); ++i)
        write_register(operands.data()[i], std::move(cells_[i]));
    cells_.clear();
    // A call may take any time, so the count of steps does not say when the next sample is due.
    if (task_.size > 1) pace_.sample_if_overdue(lanes_);
}

void Group::call_by_shot(const Instruction& instruction) {
    const Native& native = executable().natives[instruction.d];
    const std::span operands = listed(instruction);
    for (const Register where : operands) cells_.push_back(read_register(where));
    std::vector<lanes::Block> results(instruction.c);
    for (lanes::Block& column : results) column = lanes_.new_words();
    lanes_.active.for_each_lane([&](lanes::Lane lane) {
        lane_ = lane;
        for (std::size_t i = 0; i < operands.size(); ++i) words_[i] = cells_[i].at(lane);
        native.run(*this, words_.data(), words_.data() + operands.size());
        for (std::size_t i = 0; i < results.size(); ++i)
            results[i].data()[lane] = words_[operands.size() + i];
    });
    lane_.reset();
    cells_.clear();
    for (std::size_t i = 0; i < results.size(); ++i)
        write_register(operands.data()[operands.size() + i], lanes_.from_words(std::move(results[i])));
}

}  // namespace hugrun::vm
