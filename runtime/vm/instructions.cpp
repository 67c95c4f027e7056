// The instructions that are too long for the interpreter's loop, and those whose operands are columns.

#include "runtime/bytecode/panic.hpp"
#include "runtime/vm/interpreter.hpp"
#include "runtime/vm/look_ahead.hpp"

namespace hugrun::vm {
namespace {

using bytecode::extended;
using bytecode::Format;
using bytecode::Native;
using bytecode::Panic;

lanes::Operation operation(Opcode opcode) { return {info(opcode).evaluate, info(opcode).evaluate_wide}; }

/// Returns how many values a list holds, with those of the lists within it.
std::size_t count_values(const Datum::List& values) {
    std::size_t count = values.size();
    for (const Datum& value : values) {
        if (const auto* const inner = std::get_if<Datum::List>(&value.value)) count += count_values(*inner);
    }
    return count;
}

}  // namespace

void Interpreter::compute(const Instruction& instruction) {
    const auto [opcode, a, b, c, d] = instruction;
    pace_.count(Pace::Step::OnColumns);
    const Cell first = side().read(b);
    if (opcode == Opcode::Select)
        return side().write(a, group_.lanes.select(first, side().read(c), side().read(d)));
    if (opcode == Opcode::Apply)
        return side().write(a, group_.lanes.apply({executable().scalar_functions[d]}, first, side().read(c)));
    if (opcode == Opcode::LoadStatic)
        return side().write(a, group_.lanes.look_up(first, std::span(executable().static_data).subspan(d)));
    const Cell second = info(opcode).format == Format::Immediate ? Cell{extended(c)} : side().read(c);
    side().write(a, group_.lanes.apply(operation(plain(opcode)), first, second));
}

void Interpreter::access(const Instruction& instruction) {
    const auto [opcode, a, b, c, d] = instruction;
    if (opcode == Opcode::Free) {
        for (const lanes::Lanes::Class& each : group_.lanes.classes(side().read(a)))
            group_.lanes.within(each.mask, [&] { group_.heap.free(each.value, instruction.d); });
        return;
    }
    const bool reads = info(opcode).results == 1;
    const Cell index = side().read(reads ? c : b);
    if (index.column && (opcode == Opcode::Take || opcode == Opcode::Put) &&
        !group_.lanes.apply(operation(Opcode::LtU), index, {d}).is_same({1})) {
        throw Panic{bytecode::kMisusePanic, bytecode::kOutOfBounds};
    }
    const Cell array = side().read(reads ? b : a);
    const Cell flag = array.column || index.column ? group_.lanes.apply(operation(Opcode::Add), array, index)
                                                   : Cell{array.word + index.word};
    // Writing to another address in each lane takes a column for each, and is far slower than in single
    // shots.
    const bool is_scattered = flag.is_full() && (!reads || opcode == Opcode::Take);
    const Clock::time_point start = is_scattered ? Clock::now() : Clock::time_point();
    if (opcode != Opcode::Load && opcode != Opcode::Store) {
        const bool puts = opcode == Opcode::Put;
        if (!group_.heap.gather(flag, 0).is_same({puts ? 1U : 0U}))
            throw Panic{bytecode::kMisusePanic, puts ? bytecode::kNotBorrowed : bytecode::kBorrowed};
        if (puts || opcode == Opcode::Take) group_.heap.scatter(flag, 0, {puts ? 0U : 1U});
    }
    pace_.count(Pace::Step::OnColumns);
    reads ? side().write(a, group_.heap.gather(flag, d)) : group_.heap.scatter(flag, d, side().read(c));
    if (!is_scattered) return;
    pace_.count_group_overhead(Clock::now() - start);
    pace_.sample_if_overdue(group_.lanes);
}

void Interpreter::branch(const Instruction& instruction) {
    pace_.count(Pace::Step::OnColumns);
    if (instruction.opcode == Opcode::Switch) {
        const Cell index = group_.lanes.apply({[](Word a, Word b) { return std::min(a, b); }},
                                              side().read(instruction.a), {instruction.c - 1});
        std::vector<Scheduler::Successor> successors;
        for (auto& [value, mask] : group_.lanes.classes(index))
            successors.push_back({executable().operands[instruction.b + value], std::move(mask)});
        return scheduler_.branch(successors);
    }
    // Testing that a boolean is not 0 gives the boolean itself, where testing that it is 0 would make a
    // column.
    const bool is_negated = comparison_of(instruction.opcode) == Opcode::Eq;
    const Opcode test = is_negated ? Opcode::Ne : comparison_of(instruction.opcode);
    const Cell right = info(instruction.opcode).format == Format::Jump ? side().read(instruction.b)
                                                                       : Cell{extended(instruction.b)};
    const Cell condition = group_.lanes.apply(operation(test), side().read(instruction.a), right);
    if (!condition.is_uniform() &&
        select_past_branch(executable(), group_.lanes, condition, is_negated, side()))
        return;
    auto [no, yes] = group_.lanes.partition(condition);
    if (is_negated) std::swap(no, yes);
    const std::size_t first = no.empty() ? 1 : 0;
    const std::size_t count = no.empty() || yes.empty() ? 1 : 2;
    Scheduler::Successor successors[] = {{side().next + 1, std::move(no)}, {instruction.d, std::move(yes)}};
    scheduler_.branch(std::span(successors).subspan(first, count));
}

void Interpreter::output(const Instruction& instruction) {
    if (!context_.keeps(instruction.d)) return;
    const Cell operand = side().read(executable().operands_of(instruction)[0]);
    const std::optional<std::uint32_t> length = executable().outputs[instruction.d].length;
    if (!length)
        return group_.results->output(group_.lanes, side().next_record, instruction.d, {&operand, 1});
    for (std::uint32_t i = 0; i < *length; ++i) cells_.push_back(group_.heap.gather(operand, *length + i));
    group_.results->output(group_.lanes, side().next_record, instruction.d, cells_);
    cells_.clear();
}

void Interpreter::allocate_qubit(const Instruction& instruction) {
    const Word position = processor_.allocation_draws() ? uniform(instruction.b) : 0;
    side().write(instruction.a, {processor_.allocate(position)});
}

void Interpreter::apply_gate(const Instruction& instruction) {
    const quantum::Gate& gate = quantum::gates()[instruction.d];
    const std::span operands = executable().operands_of(instruction);
    const Word position = processor_.gates_draw() ? uniform(operands.back()) : 0;
    quantum::Operation operation{&gate};
    if (const Cell first = side().read(operands[0]); first.column && gate.is_pauli() &&
                                                     !side().quantum.modifiers.is_modified() &&
                                                     processor_.keeps_paulis_in_frames()) {
        for (const lanes::Lanes::Class& each : group_.lanes.classes(first))
            processor_.apply_pauli({&gate, {each.value}}, position, each.mask);
        return;
    }
    for (unsigned i = 0; i < gate.qubits; ++i) operation.qubits[i] = uniform(operands[i]);
    for (unsigned i = 0; i < gate.angles; ++i)
        operation.angles[i] = as_real(uniform(operands[gate.qubits + i]));
    processor_.apply(operation, position);
}

bool Interpreter::may_use_qubits_again() {
    // Looking at every call would make the cost of a deep recursion grow with its square.
    constexpr std::size_t kMostCalls = 16;
    return side().depth > kMostCalls || side().may_reach(executable().leads_to_qubits);
}

void Interpreter::measure(const Instruction& instruction) {
    const Word qubit = uniform(instruction.b);
    const auto readout = static_cast<quantum::Readout>(instruction.d);
    if (readout == quantum::Readout::Free && !may_use_qubits_again() &&
        !side().quantum.modifiers.is_modified()) {
        processor_.abandon(qubit);
        return side().write(instruction.a, {});
    }
    const Word position = uniform(instruction.c);
    Cell outcome = processor_.measure(qubit, readout, position);
    side().write(instruction.a, std::move(outcome));
}

void Interpreter::call_native(const Instruction& instruction) {
    const Native& native = executable().natives[instruction.d];
    const std::span operands = executable().operands_of(instruction);
    const std::span results = executable().results_of(instruction);
    // Shots that are run again may have been given different answers for the same operands.
    const auto differs = [&](Register where) {
        return side().registers.columns[side().base + where] && !group_.lanes.agreed(side().read(where));
    };
    const bool is_by_shot =
        native.lifting != Native::Lifting::BySide && is_wide() &&
        (native.lifting == Native::Lifting::AlwaysByShot ||
         (native.run_wide && group_.calls.is_replaying()) || std::ranges::any_of(operands, differs));
    pace_.count(is_by_shot ? Pace::Step::ByShot : Pace::Step::Shared);
    if (!native.run || (is_by_shot && native.run_wide)) return call_wide(instruction);
    words_.resize(operands.size() + results.size());
    if (is_by_shot) return call_by_shot(instruction);
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const std::size_t at = side().base + operands[i];
        const lanes::Cells& registers = side().registers;
        words_[i] = is_wide() && registers.columns[at] ? uniform(operands[i]) : registers.words[at];
    }
    if (!is_wide()) group_.current_lane = 0;
    native.run(context_, words_.data(), words_.data() + operands.size());
    for (std::size_t i = 0; i < results.size(); ++i) side().write(results[i], {words_[operands.size() + i]});
}

void Interpreter::call_wide(const Instruction& instruction) {
    const std::span operands = executable().operands_of(instruction);
    for (const Register where : operands) cells_.push_back(side().read(where));
    cells_.resize(operands.size() + instruction.c);
    const std::size_t recorded = group_.calls.bytes();
    const Clock::time_point start = group_.calls.is_recording() ? Clock::now() : Clock::time_point();
    executable().natives[instruction.d].run_wide(context_, std::span(cells_).first(operands.size()),
                                                 std::span(cells_).last(instruction.c));
    if (group_.calls.bytes() != recorded) pace_.count_calls(Clock::now() - start);
    for (std::size_t i = operands.size(); i < cells_.size(); ++i)
        side().write(operands.data()[i], std::move(cells_[i]));
    cells_.clear();
    // A call may take any time, so the count of steps does not say when the next sample is due.
    if (is_wide()) pace_.sample_if_overdue(group_.lanes);
}

void Interpreter::call_by_shot(const Instruction& instruction) {
    const Native& native = executable().natives[instruction.d];
    const std::span operands = executable().operands_of(instruction);
    for (const Register where : operands) cells_.push_back(side().read(where));
    std::vector<lanes::Block> results(instruction.c);
    for (lanes::Block& column : results) column = group_.lanes.new_words();
    group_.lanes.active.for_each_lane([&](lanes::Lane lane) {
        group_.current_lane = lane;
        for (std::size_t i = 0; i < operands.size(); ++i) words_[i] = cells_[i].at(lane);
        native.run(context_, words_.data(), words_.data() + operands.size());
        for (std::size_t i = 0; i < results.size(); ++i)
            results[i].data()[lane] = words_[operands.size() + i];
    });
    group_.current_lane.reset();
    cells_.clear();
    for (std::size_t i = 0; i < results.size(); ++i)
        side().write(operands.data()[operands.size() + i], group_.lanes.from_words(std::move(results[i])));
}

void Interpreter::end_shots(const Instruction& instruction) {
    std::vector<Shot>& endings = group_.results->endings;
    const auto number = [&](Shot ending) -> Word {
        const std::span recent = std::span(endings).last(std::min<std::size_t>(endings.size(), 8));
        if (const auto same = std::ranges::find(recent, ending); same != recent.end())
            return &*same - endings.data();
        // Returned values are not packed, and take far more memory than outputs do.
        constexpr std::size_t kMostValues = (std::size_t{16} << 20) / sizeof(Datum);
        constexpr std::size_t kLeastLanes = 1024;
        if (endings.size() >= kLeastLanes && endings.size() * count_values(ending.returned) > kMostValues)
            throw lanes::TooWide{static_cast<std::uint32_t>(endings.size())};
        endings.push_back(std::move(ending));
        return endings.size() - 1;
    };
    const std::span operands = executable().operands_of(instruction);
    const auto returned = [&](lanes::Lane lane) {
        group_.current_lane = lane;
        words_.clear();
        for (const Register where : operands) words_.push_back(side().read(where).at(lane));
        return number(
            {.returned = std::get<Datum::List>(executable().decode_return(context_, words_.data()).value)});
    };

    Cell which;
    if (instruction.opcode == Opcode::Panic) {
        const lanes::Lane lane = group_.lanes.active.first();
        throw Panic{side().read(operands[0]).at(lane) + bytecode::kPanicBase,
                    group_.string(side().read(operands[1]).at(lane))};
    }
    processor_.finish_shot();
    if (instruction.opcode == Opcode::Exit) {
        const Word signal = uniform(operands[0]);
        const Word message = uniform(operands[1]);
        which = {number({.ending = Ending::Exited, .code = signal, .message = group_.string(message)})};
    } else if (operands.empty() || !is_wide()) {
        which = {returned(group_.lanes.active.first())};
    } else {
        which = group_.lanes.for_each_lane(returned);
    }
    group_.current_lane.reset();
    if (processor_.clocks()) group_.results->add_durations(group_.lanes, processor_.clocks().elapsed());
    group_.results->end(group_.lanes, which);
}

void Interpreter::collect_garbage() {
    if (executable().lends_handles || (observer_ != nullptr && observer_->hides_values())) return;
    scheduler_.mark_registers(group_.store);
    group_.store.mark(group_.heap.cells());
    group_.store.sweep();
}

}  // namespace hugrun::vm
