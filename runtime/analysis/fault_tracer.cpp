// The fault tracer's qubits, faults and outputs. How it ends loops is in fault_loops.cpp.

#include "runtime/analysis/fault_tracer.hpp"

#include "extension/fail.hpp"

namespace hugrun::analysis {
namespace {

using quantum::Channel;
using quantum::Pauli;

/// A fault's index has its two Paulis in the lowest digits, and above them its site, counted from 1.
constexpr unsigned kPauliDigits = 4;
constexpr unsigned kSiteDigits = 22;

}  // namespace

FaultTracer::FaultTracer(const vm::Environment& environment, std::uint64_t most_channels,
                         const std::set<CallStack>& exact_loops)
    : Tracer(environment, true),
      channels_left_(most_channels),
      exact_loops_(exact_loops),
      modules_(symbols_, words_, environment.interrupt),
      starts_loop_(program_.code.size()) {
    processor().recorder = this;
    processor().faults().script = this;
    cursor_.state = std::make_shared<SymbolicState>(bits_);
    for (vm::Address address = 0; const vm::Instruction& instruction : program_.code) {
        const bool jumps = instruction.opcode == vm::Opcode::Jump || is_conditional_jump(instruction.opcode);
        if (jumps && instruction.d <= address) starts_loop_[instruction.d] = true;
        ++address;
    }
}

void FaultTracer::run() { follow_all_sides(); }

std::uint32_t FaultTracer::index_of(const SingleFault& fault) {
    return static_cast<std::uint32_t>((fault.site + 1) << kPauliDigits) |
           static_cast<unsigned>(fault.paulis[0]) | static_cast<unsigned>(fault.paulis[1]) << 2;
}

SymbolicState& FaultTracer::state() {
    if (cursor_.state.use_count() > 1) cursor_.state = std::make_shared<SymbolicState>(*cursor_.state);
    return *cursor_.state;
}

void FaultTracer::apply(const quantum::Clifford& gate, Qubit qubit) {
    if (gate.is_pauli()) return flip(gate.pauli(), qubit);
    state().apply(gate, qubit);
}

void FaultTracer::apply(Pauli pauli, Qubit control, Qubit target) { state().apply(pauli, control, target); }

void FaultTracer::flip(Pauli pauli, Qubit qubit) {
    state().flip(pauli, qubit, applies_to_some_ ? cursor_.guard : kTrue);
}

void FaultTracer::reset(Qubit qubit) { state().reset(qubit); }

/// Returns the faults of the newest site that put this part, X or Z, on one of the channel's qubits.
Bit FaultTracer::where_fault_has(const Channel& channel, unsigned qubit, Pauli part) {
    std::array<Bit, 1U << kPauliDigits> table = {};
    for (const std::array<Pauli, 2> paulis : faults_of(channel)) {
        if (part == Pauli::X ? has_x(paulis[qubit]) : has_z(paulis[qubit]))
            table[index_of({0, paulis}) % table.size()] = kTrue;
    }
    const auto digit = [&](unsigned place) { return bits_.variable(Bits::kFirstIndexVariable + place); };
    for (unsigned place = 0; place < kPauliDigits; ++place) {
        for (std::size_t i = 0; i < table.size() >> (place + 1); ++i)
            table[i] = bits_.choose_exactly(digit(place), table[2 * i + 1], table[2 * i]);
    }
    Bit found = table[0];
    for (unsigned place = 0; place < kSiteDigits; ++place) {
        const Bit is_set = digit(kPauliDigits + place);
        found = bits_.both_exactly((sites.size() >> place & 1) != 0 ? is_set : negated(is_set), found);
    }
    return applies_to_some_ ? bits_.both_exactly(found, cursor_.guard) : found;
}

std::span<const quantum::Strike> FaultTracer::strikes(const quantum::Site& site) {
    const Channel& channel = site.channel;
    if (channels_left_-- == 0) fail(Code::LimitExceeded, "some shots do not seem to end");
    // A side that only faults lead to gets no second fault.
    if (site.is_implied || bits_.at_index(cursor_.guard, 0) == kFalse) return {};
    sites.push_back({site, symbols_.here()});
    if (sites.size() >> kSiteDigits != 0) fail(Code::LimitExceeded, "there are too many places for faults");
    bits_.usual_effort += 200;
    // The qubit has been measured by now, so a flip that came before that is a wrong reading too.
    if (site.source == Site::Source::Measurement || (site.gate == nullptr && site.comes_before())) {
        misread_ = bits_.either_exactly(misread_, where_fault_has(channel, 0, Pauli::X));
        return {};
    }
    for (unsigned i = 0; i < channel.qubits(); ++i) {
        for (const Pauli part : {Pauli::X, Pauli::Z})
            state().flip(part, site.qubits[i], where_fault_has(channel, i, part));
    }
    return {};
}

Bit FaultTracer::measure(Qubit qubit, quantum::Readout readout, Word position) {
    using quantum::Readout;
    const bool is_seen = readout != Readout::Free && readout != Readout::Reset;
    // Under a dagger, what gives no outcome waits with the gates, and a later allocation resets the qubit.
    const bool is_deferred = side_.quantum.modifiers.is_modified();
    const Bit outcome = is_seen && !is_deferred ? state().measure(qubit) : kFalse;
    misread_ = kFalse;
    processor().measure(qubit, readout, position);
    // Sides can only merge if their free qubits are in the same state.
    if (!is_deferred && !resets(readout)) reset(qubit);
    if (is_seen) measurements.push_back({cursor_.guard, bits_.differ_exactly(misread_, outcome)});
    return is_seen ? measurements.back().outcome : kFalse;
}

void FaultTracer::record_output(std::uint32_t site, std::span<const Word> values) {
    Output& output = outputs.emplace_back(Output{cursor_.guard, site, {}});
    for (const Word value : values) {
        Words::Digits digits = words_.digits(value);
        for (Bit& digit : digits) digit = is_lost(digit) ? symbols_.stand_in_for(digit) : digit;
        output.values.push_back(words_.from_digits(digits));
    }
    effects_.push_back(cursor_.guard);
}

void FaultTracer::call_module(const ModuleCall& call, std::span<const vm::Register> arguments) {
    for (const vm::Register where : arguments.first(modules_.plain_arguments(call))) make_plain(where);
    std::vector<Word> values;
    for (const vm::Register where : arguments) values.push_back(read(where));
    modules_.call(call, std::move(values), callers());
    effects_.push_back(cursor_.guard);
}

void FaultTracer::read_module(Context context, std::span<const vm::Register> results) {
    const std::vector<Word> values = modules_.read(context, results.size(), callers());
    for (std::size_t i = 0; i < results.size(); ++i) at(results[i]) = values[i];
}

void FaultTracer::dispose(Context context) {
    modules_.dispose(context, callers());
    effects_.push_back(cursor_.guard);
}

void FaultTracer::end(Ending ending, const bytecode::Panic* panic) {
    if (ending == Ending::Returned) returned = bits_.either_exactly(returned, cursor_.guard);
    if (panic != nullptr) panics.push_back({cursor_.guard, panic->message});
}

bool FaultTracer::absorb(Cursor& other) {
    return cursor_.state == other.state || state().absorb(*other.state, cursor_.guard);
}

}  // namespace hugrun::analysis
