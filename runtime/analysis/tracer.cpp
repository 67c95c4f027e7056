// The tracer's instructions. How its ways part and rejoin is in ways.cpp.

#include "runtime/analysis/tracer.hpp"

#include "extension/fail.hpp"

namespace hugrun::analysis {
namespace {

using vm::Format;
using vm::Instruction;
using vm::Opcode;
using Role = vm::Native::Role;

/// How many of a native's operands it looks at, and so must have plain values. It only stores the rest.
std::size_t inspected_operands(Role role, std::size_t operands) {
    return role == Role::IgnoresOperands ? 0
           : role == Role::EditsList     ? std::min<std::size_t>(2, operands)
                                         : operands;
}

}  // namespace

Tracer::Tracer(const vm::Environment& environment, bool ends_doomed_ways_first)
    : program_(environment.executable),
      group_(environment, pool_),
      symbols_(group_),
      bits_(symbols_.bits),
      words_(bits_),
      side_(group_.side_),
      cursor_(symbols_.cursor),
      ends_doomed_ways_first_(ends_doomed_ways_first),
      results_(program_) {}

bool Tracer::is_stopped() const { return group_.environment_.interrupt; }

void Tracer::follow_all_ways() {
    group_.start({0, 1}, results_);
    for (bool goes_on = true; goes_on || !waiting_.empty();) {
        if (is_stopped()) fail(Code::LimitExceeded, "the tracing was stopped");
        try {
            if (!goes_on) resume(waiting_.size() - 1);
            if (!waiting_.empty() && (!goes_on || program_.is_meeting[side_.next] != 0)) take_turns();
            const bool meets = program_.is_meeting[side_.next] != 0 && !side_.is_midway;
            goes_on = (!meets || arrive()) && execute_or_panic(program_.code[side_.next]);
            has_way_ended_ |= !goes_on;
        } catch (const Refusal&) {
            throw;
        } catch (const Error& error) {
            fail(error.code(), "{}{}", error.what(), symbols_.places.lines(symbols_.here()));
        }
    }
}

bool Tracer::execute_or_panic(const Instruction& instruction) {
    try {
        return execute(instruction);
    } catch (const vm::Panic& panic) {
        end(Ending::Panicked, &panic);
        return false;
    }
}

bool Tracer::execute(const Instruction& instruction) {
    const auto [opcode, a, b, c, d] = instruction;
    side_.is_midway = false;
    if (const Format format = info(opcode).format;
        format == Format::Jump || format == Format::JumpImmediate) {
        const Word right = format == Format::Jump ? read(b) : vm::extended(b);
        const Word test = words_.compute(is_scalar(opcode) ? plain(opcode) : Opcode::GeU, read(a), right);
        branch(instruction, Words::is_token(test) ? words_.is_nonzero(test) : static_cast<Bit>(test), d);
        return true;
    }
    switch (opcode) {
        case Opcode::Jump: jump(instruction, d); return true;
        case Opcode::Switch:
            jump(instruction, program_.operands[b + std::min<Word>(settle(a), c - 1)]);
            return true;
        case Opcode::Call:
        case Opcode::CallIndirect: call(instruction); return true;
        case Opcode::Panic: {
            const std::span operands = group_.listed(instruction);
            throw vm::Panic{settle(operands[0]) + vm::kPanicBase, group_.string(settle(operands[1]))};
        }
        case Opcode::Return:
        case Opcode::Exit:
            if (opcode == Opcode::Return && side_.depth > 0) {
                give_back(instruction);
                break;
            }
            end(opcode == Opcode::Return ? Ending::Returned : Ending::Exited, nullptr);
            return false;
        case Opcode::Alloc:
            at(a) = group_.heap().allocate(d);
            array_sizes_[at(a)] = program_.array_sizes[d];
            break;
        case Opcode::Free: release(read(a), d); break;
        case Opcode::Load:
        case Opcode::Store:
        case Opcode::Get:
        case Opcode::Set:
        case Opcode::Take:
        case Opcode::Put: access(instruction); break;
        case Opcode::Output: output(instruction); break;
        case Opcode::Qubit: group_.allocate_qubit(instruction); break;
        case Opcode::Gate:
            for (const vm::Register where : group_.listed(instruction).first(a - 1)) settle(where);
            group_.apply_gate(instruction);
            break;
        case Opcode::Measure: measure(instruction); break;
        case Opcode::Native: call_native(instruction); break;
        default: at(a) = compute(instruction);
    }
    side_.rank = vm::rank_at(++side_.next);
    return true;
}

Word Tracer::compute(const Instruction& instruction) {
    const auto [opcode, a, b, c, d] = instruction;
    switch (opcode) {
        case Opcode::Const: return Words::plain(Word{c} << 32 | b);
        case Opcode::Move: return at(b);
        case Opcode::Select: return words_.choose(words_.is_nonzero(read(b)), read(c), read(d));
        case Opcode::Apply: return words_.apply(program_.scalar_functions[d], read(b), read(c));
        case Opcode::LoadStatic: {
            const auto look_up = [&](Word index) {
                return Words::plain(program_.static_data[index + instruction.d]);
            };
            return words_.by_cases(cursor_.guard, at(b), look_up);
        }
        default: break;
    }
    return words_.compute(plain(opcode), read(b),
                          info(opcode).format == Format::Immediate ? vm::extended(c) : read(c));
}

void Tracer::access(const Instruction& instruction) {
    const auto [opcode, a, b, c, d] = instruction;
    const bool reads = info(opcode).results == 1;
    const Word array = settle(reads ? b : a);
    const Word index = settle(reads ? c : b);
    const bool lends = opcode == Opcode::Take || opcode == Opcode::Put;
    if (lends && index >= d) throw vm::Panic{vm::kMisusePanic, vm::kOutOfBounds};

    Word* const flag = group_.heap().words() + array + index;
    const Bit guard = sharing_guard();
    if (opcode != Opcode::Load && opcode != Opcode::Store) {
        const bool puts = opcode == Opcode::Put;
        if (settled(*flag) != (puts ? 1 : 0))
            throw vm::Panic{vm::kMisusePanic, puts ? vm::kNotBorrowed : vm::kBorrowed};
        if (lends) *flag = words_.choose(guard, puts ? 0 : 1, *flag);
    }
    if (reads) {
        at(a) = words_.within(guard, flag[d]);
    } else if (at(c) != flag[d]) {
        flag[d] = words_.choose(guard, at(c), flag[d]);
    }
}

/// An array that another way may still hold stays where it is.
void Tracer::release(Word array, std::uint32_t size_index) {
    if (!waiting_.empty() || Words::is_token(array)) return;
    array_sizes_.erase(array);
    group_.heap().free(array, size_index);
}

void Tracer::output(const Instruction& instruction) {
    if (!group_.keeps(instruction.d)) return;
    const vm::OutputSite& site = program_.outputs[instruction.d];
    const vm::Register operand = group_.listed(instruction)[0];
    std::span<const Word> values(&at(operand), 1);
    if (site.length) values = {group_.heap().words() + settle(operand) + *site.length, *site.length};
    record_output(instruction.d, values);
}

void Tracer::measure(const Instruction& instruction) {
    using quantum::Readout;
    const Qubit qubit = settle(instruction.b);
    const auto readout = static_cast<Readout>(instruction.d);
    const bool keeps = readout == Readout::MeasureKeep;
    const Word position = at(instruction.c);
    const Bit outcome = measure(qubit, keeps ? Readout::MeasureReset : readout, position);
    at(instruction.a) = words_.from_bit(outcome);
    if (!keeps) return;
    // The qubit is prepared again in the state that was reported.
    const Bit guard = std::exchange(cursor_.guard, split(outcome)[1]);
    applies_to_some_ = true;
    if (cursor_.guard != kFalse)
        group_.processor().apply({&quantum::gate_of(quantum::GateId::X), {qubit}}, position);
    applies_to_some_ = false;
    cursor_.guard = guard;
}

void Tracer::call(const Instruction& instruction) {
    const bool is_indirect = instruction.opcode == Opcode::CallIndirect;
    const std::span operands = group_.listed(instruction);
    const vm::Function& callee = program_.functions[is_indirect ? settle(operands[0]) : instruction.d];
    const std::size_t top = std::size_t{side_.base} + instruction.c + callee.frame_size;
    group_.grow_stack(top);
    side_.frames[side_.depth++] = {side_.next, side_.base};
    for (vm::Register i = instruction.c; const vm::Register where : operands.subspan(is_indirect ? 1 : 0))
        at(i++) = at(where);
    side_.base += instruction.c;
    side_.top = static_cast<std::uint32_t>(top);
    side_.rank = vm::rank_at(side_.next = callee.entry);
}

void Tracer::give_back(const Instruction& instruction) {
    const vm::Side::Frame frame = side_.frames[--side_.depth];
    const Instruction& call = program_.code[frame.call];
    side_.top = std::exchange(side_.base, frame.base);
    const vm::Register* result = program_.operands.data() + call.b + call.a;
    for (const vm::Register where : group_.listed(instruction)) at(*result++) = at(call.c + where);
    side_.next = frame.call;
}

/// A native would take a token in an array for a number, and would write for all ways at once.
void Tracer::require_plain_arrays(const Instruction& instruction) {
    for (const vm::Register where : group_.listed(instruction)) {
        const auto array = array_sizes_.find(at(where));
        if (array == array_sizes_.end()) continue;
        const Word* const first = group_.heap().words() + array->first;
        if (waiting_.empty() && std::none_of(first, first + array->second, Words::is_token)) continue;
        fail(Code::NotExpressible, "{} cannot be traced where it or its arrays depend on measurements",
             printable(program_.natives[instruction.d].name));
    }
}

void Tracer::call_native(const Instruction& instruction) {
    using Lifting = vm::Native::Lifting;
    const vm::Native& native = program_.natives[instruction.d];
    const std::span all = group_.listed(instruction);
    const std::span operands = all.first(all.size() - (native.effect == vm::Effect::Random ? 1 : 0));
    const std::span results(all.data() + all.size(), instruction.c);
    const auto fill_results = [&](Bit every) {
        for (const vm::Register where : results) at(where) = words_.all(every);
    };
    using modules::Dialect;
    const Role role = native.role;
    if (role == Role::CallsGpuModule || role == Role::CallsWasmModule) {
        // The operands are the context, the module, the lookup and the arguments.
        const Dialect dialect = role == Role::CallsGpuModule ? Dialect::Gpu : Dialect::Wasm;
        return call_module({{dialect, settle(operands[0])}, settle(operands[1]), settle(operands[2])},
                           operands.subspan(3));
    }
    if (role == Role::ReadsGpuResult || role == Role::ReadsWasmResult)
        return read_module({role == Role::ReadsGpuResult ? Dialect::Gpu : Dialect::Wasm, settle(operands[0])},
                           results);
    if (role == Role::DisposesGpuContext || role == Role::DisposesWasmContext)
        dispose({role == Role::DisposesGpuContext ? Dialect::Gpu : Dialect::Wasm, settle(operands[0])});
    if (native.lifting == Lifting::AlwaysByShot || (native.effect == vm::Effect::Random && !results.empty()))
        return fill_results(symbols_.unknown(printable(native.name)));
    if (native.effect == vm::Effect::None) {
        for (const vm::Register where : operands) {
            const Words::Digits digits = words_.digits(at(where));
            if (const auto found = std::ranges::find_if(digits, is_lost); found != digits.end())
                return fill_results(*found);
        }
    }
    for (const vm::Register where : operands.first(inspected_operands(native.role, operands.size())))
        settle(where);
    if (native.role == Role::Opaque && native.lifting == Lifting::BySide) require_plain_arrays(instruction);
    group_.call_native(instruction);
    if (!results_.records.empty())
        fail(Code::NotExpressible, "what {} outputs cannot be traced", printable(native.name));
}

}  // namespace hugrun::analysis
