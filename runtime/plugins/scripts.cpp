#include "runtime/plugins/scripts.hpp"

#include <algorithm>
#include <map>

#include "extension/fail.hpp"
#include "extension/listing.hpp"

namespace hugrun::plugins {
namespace {

/// An entry is a gate's index, its step, three qubits and two angles. The indices after the last gate's stand
/// for the actions.
constexpr std::size_t kWordsPerEntry = 7;

/// The scripts of a group. Number 0 is the empty one.
struct Scripts {
    std::map<std::vector<Word>, Word> numbers;
    std::vector<const std::vector<Word>*> by_number = {nullptr};
};

quantum::Operation gate_at(const Word* entry) {
    return {
        &quantum::gates()[entry[0]], {entry[2], entry[3], entry[4]}, {as_real(entry[5]), as_real(entry[6])}};
}

}  // namespace

void note_gate(std::vector<Word>& script, const quantum::Operation& gate, Word step) {
    script.insert(script.end(), {quantum::index_of(*gate.gate), step, gate.qubits[0], gate.qubits[1],
                                 gate.qubits[2], from_real(gate.angles[0]), from_real(gate.angles[1])});
}

void note_action(std::vector<Word>& script, HugrunQubitAction action, Word qubit, Word step) {
    script.insert(script.end(), {quantum::gates().size() + action, step, qubit, 0, 0, 0, 0});
}

quantum::Operation operation_of(std::string_view name, std::span<const Word> qubits,
                                std::span<const double> angles) {
    const std::span gates = quantum::gates();
    const auto gate = std::ranges::find(gates, name, &quantum::Gate::name);
    if (gate == gates.end()) {
        fail(Code::OpFailed, "there is no gate named {}; the gates are {}", printable(name),
             with_commas(gates, &quantum::Gate::name));
    }
    if (qubits.size() != gate->qubits || angles.size() != gate->angles) {
        fail(Code::OpFailed, "the gate {} takes {} and {}, not {} and {}", name,
             counted(gate->qubits, "qubit"), counted(gate->angles, "angle"), qubits.size(), angles.size());
    }
    for (const Word qubit : qubits) {
        if (std::ranges::count(qubits, qubit) > 1)
            fail(Code::OpFailed, "the gate {} is given a qubit twice", name);
    }
    quantum::Operation operation{&*gate};
    std::ranges::copy(qubits, operation.qubits.begin());
    std::ranges::copy(angles, operation.angles.begin());
    return operation;
}

Word perform(vm::NativeContext& group, HugrunQubitAction action, Word qubit, Word position) {
    using quantum::Readout;
    if (action == kHugrunAllocate) {
        qubit = group.processor().allocate(position);
        if (qubit == quantum::kNoQubit) fail(Code::OpFailed, "no more qubits are available to allocate");
        return qubit;
    }
    const Readout readout = action == kHugrunMeasure ? Readout::MeasureKeep
                            : action == kHugrunReset ? Readout::Reset
                                                     : Readout::Free;
    return group.processor().measure(qubit, readout, position).at(group.lanes().active.first());
}

void perform(vm::NativeContext& group, std::span<const Word> script, Word position) {
    const std::size_t gate_count = quantum::gates().size();
    for (std::size_t i = 0; i < script.size(); i += kWordsPerEntry) {
        const Word* const entry = &script[i];
        if (entry[0] < gate_count) {
            group.processor().apply(gate_at(entry), mix(position, entry[1]));
        } else {
            perform(group, static_cast<HugrunQubitAction>(entry[0] - gate_count), entry[2],
                    mix(position, entry[1]));
        }
    }
}

Word number_of(vm::NativeContext& group, std::vector<Word>& script) {
    if (script.empty()) return 0;
    auto& [numbers, by_number] = group.shared<Scripts>();
    const auto [entry, is_new] = numbers.try_emplace(std::move(script), by_number.size());
    if (is_new) {
        by_number.push_back(&entry->first);
        group.charge(100 + sizeof(Word) * entry->first.size());
    }
    return entry->second;
}

void apply_gates(vm::NativeContext& group, const Word* number_and_position, Word* /*none*/) {
    if (number_and_position[0] == 0) return;
    // Shots that were set aside among the gates come here again for the rest.
    if (group.modifiers().due.empty()) {
        const std::vector<Word>& script = *group.shared<Scripts>().by_number[number_and_position[0]];
        for (std::size_t i = 0; i < script.size(); i += kWordsPerEntry)
            group.modifiers().submit({gate_at(&script[i]), mix(number_and_position[1], script[i + 1])});
    }
    group.processor().apply_due();
}

}  // namespace hugrun::plugins
