// What instructions mean when their operands are tokens. How the tracer's sides split and merge is in
// tracer_sides.cpp.

#include "runtime/analysis/tracer.hpp"

#include "extension/fail.hpp"

namespace hugrun::analysis {
namespace {

using bytecode::Format;
using vm::Instruction;
using vm::Opcode;
using Role = bytecode::Native::Role;

/// Returns whether the opcode's result is a word that the program has not had before.
bool makes_new_word(Opcode opcode) {
    return is_scalar(opcode) || opcode == Opcode::Const || opcode == Opcode::Apply ||
           opcode == Opcode::LoadStatic;
}

/// Returns how many of its operands a native looks at, which must be plain. It only stores the rest.
std::size_t inspected_operands(Role role, std::size_t operands) {
    return role == Role::IgnoresOperands ? 0
           : role == Role::EditsList     ? std::min<std::size_t>(2, operands)
                                         : operands;
}

}  // namespace

Tracer::Tracer(const vm::Environment& environment, bool runs_dead_ends_first)
    : environment_(environment),
      program_(environment.executable),
      interpreter_(environment, pool_),
      side_(interpreter_.side()),
      symbols_(program_, side_),
      bits_(symbols_.bits),
      words_(bits_),
      cursor_(symbols_.cursor),
      runs_dead_ends_first_(runs_dead_ends_first),
      results_(program_) {
    interpreter_.set_observer(*this);
    processor().faults().twirl();
}

void Tracer::follow_all_sides() {
    using Status = vm::Interpreter::Status;
    const auto run = [&] {
        try {
            return interpreter_.run();
        } catch (const bytecode::Panic& panic) {
            end_side(Ending::Panicked, &panic);
            return Status::Paused;
        }
    };
    interpreter_.start({0, 1}, results_);
    for (Status status = Status::Paused; status != Status::Finished;) {
        if (is_stopped()) fail(Code::LimitExceeded, "the tracing was stopped");
        try {
            status = run();
        } catch (const Refusal&) {
            throw;
        } catch (const Error& error) {
            fail(error.code(), "{}{}", error.what(), symbols_.places.lines(symbols_.here()));
        }
        // `before_instruction` also ends the group when it is stopped.
        if (is_side_running_ || !waiting_.empty()) status = Status::Paused;
    }
}

bool Tracer::before_instruction() {
    if (left_to_interpreter_) after_instruction(*std::exchange(left_to_interpreter_, std::nullopt));
    while ((is_side_running_ || !waiting_.empty()) && !is_stopped()) {
        const bool has_ended = !std::exchange(is_side_running_, true);
        if (has_ended) resume_last();
        if (!waiting_.empty() && (has_ended || program_.is_merge_point[side_.next] != 0)) choose_side();
        const bool was_midway = std::exchange(side_.is_midway, false);
        if (program_.is_merge_point[side_.next] != 0 && !was_midway && !arrive_at_merge_point()) {
            is_side_running_ = false;
            has_any_side_ended_ = true;
        } else if (!take_over(program_.code[side_.next])) {
            left_to_interpreter_ = side_.next;
            return true;
        }
    }
    return false;
}

void Tracer::after_instruction(vm::Address address) {
    const Instruction& instruction = program_.code[address];
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::Jump || opcode == Opcode::Switch || is_conditional_jump(opcode))
        return note_jump(side_, cursor_, address, side_.next);
    side_.rank = vm::rank_at(side_.next);
    if (opcode == Opcode::Alloc) array_sizes_[at(instruction.a)] = program_.array_sizes[instruction.d];
    if (makes_new_word(opcode)) Words::plain(at(instruction.a));
    if (opcode == Opcode::Native && !results_.records.empty()) {
        side_.next = address;
        fail(Code::NotExpressible, "what {} outputs cannot be traced",
             printable(program_.natives[instruction.d].name));
    }
}

void Tracer::end_side(Ending ending, const bytecode::Panic* panic) {
    left_to_interpreter_.reset();
    end(ending, panic);
    is_side_running_ = false;
    has_any_side_ended_ = true;
}

bool Tracer::take_over(const Instruction& instruction) {
    const auto [opcode, a, b, c, d] = instruction;
    if (is_conditional_jump(opcode)) {
        const bool has_immediate = info(opcode).format == Format::JumpImmediate;
        if (!Words::is_token(at(a)) && (has_immediate || !Words::is_token(at(b)))) return false;
        const Word right = has_immediate ? bytecode::extended(b) : read(b);
        const Word test = words_.compute(comparison_of(opcode), read(a), right);
        branch(Words::is_token(test) ? words_.is_nonzero(test) : static_cast<Bit>(test), d);
        return true;
    }
    const auto needs_plain = [&](std::span<const vm::Register> registers) {
        for (const vm::Register where : registers) make_plain(where);
        return false;
    };
    switch (opcode) {
        case Opcode::Const:
        case Opcode::Move:
        case Opcode::Jump:
        case Opcode::Call:
        case Opcode::Alloc:
        case Opcode::Await:
        case Opcode::Qubit: return false;
        case Opcode::Switch: return needs_plain({&instruction.a, 1});
        case Opcode::CallIndirect: return needs_plain(program_.operands_of(instruction).first(1));
        case Opcode::Panic: return needs_plain(program_.operands_of(instruction));
        case Opcode::Gate: return needs_plain(program_.operands_of(instruction).first(a - 1));
        case Opcode::Return:
        case Opcode::Exit:
            if (opcode == Opcode::Return && side_.depth > 0) return false;
            end_side(opcode == Opcode::Return ? Ending::Returned : Ending::Exited, nullptr);
            return true;
        case Opcode::Free:
            // An array that another side may still hold stays where it is.
            if (!waiting_.empty() || Words::is_token(at(a))) break;
            array_sizes_.erase(at(a));
            return false;
        case Opcode::Load:
        case Opcode::Store:
        case Opcode::Get:
        case Opcode::Set:
        case Opcode::Take:
        case Opcode::Put:
            if (!access(instruction)) return false;
            break;
        case Opcode::Output: output(instruction); break;
        case Opcode::Measure: measure(instruction); break;
        case Opcode::Native:
            if (!call_native(instruction)) return false;
            break;
        default:
            if (!compute(instruction)) return false;
    }
    side_.rank = vm::rank_at(++side_.next);
    return true;
}

bool Tracer::compute(const Instruction& instruction) {
    const auto [opcode, a, b, c, d] = instruction;
    const vm::Register operands[] = {b, c, d};
    if (std::none_of(operands, operands + info(opcode).operands,
                     [&](vm::Register where) { return Words::is_token(at(where)); }))
        return false;
    if (opcode == Opcode::Select) {
        at(a) = words_.choose(words_.is_nonzero(read(b)), read(c), read(d));
    } else if (opcode == Opcode::Apply) {
        at(a) = words_.apply(program_.scalar_functions[d], read(b), read(c));
    } else if (opcode == Opcode::LoadStatic) {
        const auto look_up = [&](Word index) {
            return Words::plain(program_.static_data[index + instruction.d]);
        };
        at(a) = words_.by_cases(cursor_.guard, at(b), look_up);
    } else {
        const bool has_immediate = info(opcode).format == Format::Immediate;
        at(a) = words_.compute(plain(opcode), read(b), has_immediate ? bytecode::extended(c) : read(c));
    }
    return true;
}

/// The interpreter can make the access unless the borrow flag is a token, or other sides share the array.
bool Tracer::access(const Instruction& instruction) {
    const auto [opcode, a, b, c, d] = instruction;
    const bool reads = info(opcode).results == 1;
    const Word array = make_plain(reads ? b : a);
    const Word index = make_plain(reads ? c : b);
    const bool lends = opcode == Opcode::Take || opcode == Opcode::Put;
    const bool checks_flag = opcode != Opcode::Load && opcode != Opcode::Store;
    if (lends && index >= d) return false;

    Word* const flag = heap() + array + index;
    if (waiting_.empty() && !(checks_flag && Words::is_token(*flag))) return false;
    const Bit guard = sharing_guard();
    if (checks_flag) {
        const bool puts = opcode == Opcode::Put;
        if (split_by_value(*flag) != (puts ? 1 : 0))
            throw bytecode::Panic{bytecode::kMisusePanic,
                                  puts ? bytecode::kNotBorrowed : bytecode::kBorrowed};
        if (lends) *flag = words_.choose(guard, puts ? 0 : 1, *flag);
    }
    if (reads) {
        at(a) = words_.within(guard, flag[d]);
    } else if (at(c) != flag[d]) {
        flag[d] = words_.choose(guard, at(c), flag[d]);
    }
    return true;
}

void Tracer::output(const Instruction& instruction) {
    if (!environment_.is_kept[instruction.d]) return;
    const bytecode::OutputSite& site = program_.outputs[instruction.d];
    const vm::Register operand = program_.operands_of(instruction)[0];
    std::span<const Word> values(&at(operand), 1);
    if (site.length) values = {heap() + make_plain(operand) + *site.length, *site.length};
    record_output(instruction.d, values);
}

void Tracer::measure(const Instruction& instruction) {
    using quantum::Readout;
    const Qubit qubit = make_plain(instruction.b);
    const auto readout = static_cast<Readout>(instruction.d);
    const bool keeps = readout == Readout::MeasureKeep;
    const Word position = at(instruction.c);
    const Bit outcome = measure(qubit, keeps ? Readout::MeasureReset : readout, position);
    at(instruction.a) = words_.from_bit(outcome);
    if (const Bit has_leaked = readout == Readout::MeasureLeaked ? herald(qubit) : kFalse;
        has_leaked != kFalse)
        at(instruction.a) = words_.choose(has_leaked, 2, at(instruction.a));
    if (!keeps) return;
    processor().wait_for_results();
    // The qubit is prepared again in the state that was reported.
    const Bit guard = std::exchange(cursor_.guard, guards_by(outcome)[1]);
    applies_to_some_ = true;
    if (cursor_.guard != kFalse)
        processor().apply({&quantum::gate_of(quantum::GateId::X), {qubit}}, position);
    applies_to_some_ = false;
    cursor_.guard = guard;
}

/// A native would take a token in an array for a number, and would write for all sides at once.
void Tracer::require_plain_arrays(const Instruction& instruction) {
    for (const vm::Register where : program_.operands_of(instruction)) {
        const auto array = array_sizes_.find(at(where));
        if (array == array_sizes_.end()) continue;
        const Word* const first = heap() + array->first;
        if (waiting_.empty() && std::none_of(first, first + array->second, Words::is_token)) continue;
        fail(Code::NotExpressible, "{} cannot be traced where it or its arrays depend on measurements",
             printable(program_.natives[instruction.d].name));
    }
}

bool Tracer::call_native(const Instruction& instruction) {
    using Lifting = bytecode::Native::Lifting;
    const bytecode::Native& native = program_.natives[instruction.d];
    const std::span all = program_.operands_of(instruction);
    const std::span operands = all.first(all.size() - (native.effect == bytecode::Effect::Random ? 1 : 0));
    const std::span results = program_.results_of(instruction);
    const auto fill_results = [&](Bit every) {
        for (const vm::Register where : results) at(where) = words_.all(every);
        return true;
    };
    const Role role = native.role;
    const auto context = [&](Role of_gpu) {
        return Context{role == of_gpu ? modules::Dialect::Gpu : modules::Dialect::Wasm,
                       make_plain(operands[0])};
    };
    if (role == Role::CallsGpuModule || role == Role::CallsWasmModule) {
        call_module({context(Role::CallsGpuModule), make_plain(operands[1]), make_plain(operands[2])},
                    operands.subspan(3));
        return true;
    }
    if (role == Role::ReadsGpuResult || role == Role::ReadsWasmResult) {
        read_module(context(Role::ReadsGpuResult), results);
        return true;
    }
    if (role == Role::DisposesGpuContext || role == Role::DisposesWasmContext)
        dispose(context(Role::DisposesGpuContext));
    if (role == Role::CallsPlugin && native.lifting == Lifting::AlwaysByShot) call_plugin(native);
    if (native.lifting == Lifting::AlwaysByShot ||
        (native.effect == bytecode::Effect::Random && !results.empty()))
        return fill_results(symbols_.unknown(printable(native.name)));
    if (native.effect == bytecode::Effect::None) {
        for (const vm::Register where : operands) {
            const Words::Digits digits = words_.digits(at(where));
            if (const auto found = std::ranges::find_if(digits, is_lost); found != digits.end())
                return fill_results(*found);
        }
    }
    for (const vm::Register where : operands.first(inspected_operands(role, operands.size())))
        make_plain(where);
    if (role == Role::Opaque && native.lifting == Lifting::BySide) require_plain_arrays(instruction);
    if (role == Role::CallsPlugin) call_plugin(native);
    return false;
}

}  // namespace hugrun::analysis
