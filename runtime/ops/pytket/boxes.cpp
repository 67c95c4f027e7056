// pytket's boxes, which hold circuits, matrices or other operations.

#include <algorithm>
#include <set>

#include "extension/fail.hpp"
#include "runtime/ops/modifier_scopes.hpp"
#include "runtime/ops/pytket/synthesis.hpp"

namespace hugrun::ops::pytket {
namespace {

using Bits = std::vector<bool>;

/// Returns the items of a list that must have so many.
std::vector<JsonView> items_of(JsonView list, std::size_t count) {
    std::vector<JsonView> items = list.items();
    if (items.size() != count)
        list.reject(fmt::format("expected {}, found {}", counted(count, "item"), items.size()));
    return items;
}

Bits bits_of(const std::vector<JsonView>& items) {
    Bits bits;
    for (const JsonView item : items) bits.push_back(item.boolean());
    return bits;
}

/// Reads a matrix that has a row for each basis state of the qubits.
Rows matrix_of(JsonView json, const Use& use, std::size_t columns) {
    Rows matrix;
    for (const JsonView row :
         items_of(json, std::size_t{1} << std::min<std::size_t>(use.qubits.size(), 63))) {
        Amplitudes& entries = matrix.emplace_back();
        for (const JsonView entry : items_of(row, columns)) {
            const std::vector<JsonView> parts = items_of(entry, 2);
            entries.emplace_back(parts[0].real(), parts[1].real());
        }
    }
    return matrix;
}

Amplitudes column_of(JsonView json, const Use& use) {
    Amplitudes column;
    for (const Amplitudes& row : matrix_of(json, use, 1)) column.push_back(row[0]);
    return column;
}

/// Numbers a circuit's qubits or bits, by their JSON.
std::map<std::string, std::size_t> numbered(JsonView units, std::size_t count) {
    std::map<std::string, std::size_t> numbers;
    for (const JsonView unit : items_of(units, count)) {
        if (!numbers.emplace(unit.dump(), numbers.size()).second) unit.reject("this is listed twice");
    }
    return numbers;
}

/// Calls `exchange` with pairs whose exchanges, in that order, take each key to its image.
template <class Item, class Exchange>
void for_each_transposition(std::map<Item, Item> images, JsonView source, const Exchange& exchange) {
    while (!images.empty()) {
        const Item start = images.begin()->first;
        // Each exchange puts one item in its place, and brings the next of its cycle to `start`.
        for (Item next = images.extract(start).mapped(); next != start;) {
            exchange(start, next);
            const auto following = images.extract(next);
            if (!following) source.reject("this is no permutation");
            next = following.mapped();
        }
    }
}

/// Moves the state of each qubit to where the circuit's wire from it ends.
void emit_permutation(Circuit& circuit, JsonView pairs, const std::map<std::string, std::size_t>& numbers,
                      Qubits qubits) {
    const auto qubit = [&](JsonView unit) {
        const auto found = numbers.find(unit.dump());
        if (found == numbers.end()) unit.reject("the circuit has no such qubit");
        return qubits[found->second];
    };
    std::map<Value, Value> destinations;
    for (const JsonView pair : pairs.items()) {
        const std::vector<JsonView> ends = items_of(pair, 2);
        destinations[qubit(ends[0])] = qubit(ends[1]);
    }
    for_each_transposition(std::move(destinations), pairs, [&](Value a, Value b) { circuit.swap(a, b); });
}

void emit_circuit(Circuit& circuit, JsonView json, const Use& use) {
    const auto qubit_numbers = numbered(json["qubits"], use.qubits.size());
    const auto bit_numbers = numbered(json["bits"], use.bits.size());
    for (const JsonView command : json["commands"].items()) {
        Values qubits;
        std::vector<std::size_t> bit_places;
        std::set<std::string> seen;
        for (const JsonView argument : command["args"].items()) {
            const auto [unit, is_new] = seen.insert(argument.dump());
            if (is_new && qubit_numbers.contains(*unit)) {
                qubits.push_back(use.qubits[qubit_numbers.at(*unit)]);
            } else if (bit_numbers.contains(*unit)) {
                bit_places.push_back(bit_numbers.at(*unit));
            } else {
                argument.reject(is_new ? "the circuit has no such qubit or bit" : "this qubit is used twice");
            }
        }
        Values bits;
        for (const std::size_t place : bit_places) bits.push_back(use.bits[place]);
        emit_operation(circuit, {command["op"], qubits, bits, use.symbols});
        for (std::size_t i = 0; i < bits.size(); ++i) use.bits[bit_places[i]] = bits[i];
    }
    if (const auto pairs = json.find("implicit_permutation"))
        emit_permutation(circuit, *pairs, qubit_numbers, use.qubits);
    circuit.phase(use.angle(json["phase"]));
}

void circuit_box(Circuit& circuit, JsonView box, const Use& use) {
    emit_circuit(circuit, box["circuit"], use);
}

void custom_gate(Circuit& circuit, JsonView box, const Use& use) {
    const std::vector<JsonView> names = box["gate"]["args"].items();
    Symbols symbols = use.symbols;
    for (auto name = names.begin(); const JsonView value : items_of(box["params"], names.size()))
        symbols[std::string(name++->string())] = use.angle(value);
    emit_circuit(circuit, box["gate"]["definition"], {use.op, use.qubits, use.bits, symbols});
}

template <std::size_t kQubits>
void unitary(Circuit& circuit, JsonView box, const Use& use) {
    use.require_qubits(kQubits);
    emit_unitary(circuit, use.qubits, matrix_of(box["matrix"], use, std::size_t{1} << kQubits));
}

void exponential_box(Circuit& circuit, JsonView box, const Use& use) {
    use.require_qubits(2);
    emit_unitary(circuit, use.qubits, exponential(matrix_of(box["matrix"], use, 4), box["phase"].real()));
}

void diagonal(Circuit& circuit, JsonView box, const Use& use) {
    emit_diagonal(circuit, use.qubits, column_of(box["diagonal"], use));
}

void state_preparation(Circuit& circuit, JsonView box, const Use& use) {
    if (const auto resets = box.find("with_initial_reset"); resets && resets->boolean())
        for (const Value qubit : use.qubits) circuit.reset(qubit);
    const auto prepare = [&] {
        emit_state_preparation(circuit, use.qubits, column_of(box["statevector"], use));
    };
    box["is_inverse"].boolean() ? circuit.inverted(prepare) : prepare();
}

void emit_pauli_gadget(Circuit& circuit, JsonView letters, JsonView angle, const Use& use) {
    using enum quantum::Pauli;
    std::vector<quantum::Pauli> paulis;
    for (const JsonView letter : items_of(letters, use.qubits.size())) {
        const std::string_view name = letter.string();
        if (name != "I" && name != "X" && name != "Y" && name != "Z") letter.reject("expected I, X, Y or Z");
        paulis.push_back(name == "X" ? X : name == "Y" ? Y : name == "Z" ? Z : I);
    }
    apply_pauli_exponential(circuit.emit, paulis, use.qubits, Angle(use.angle(angle)).in(circuit.emit));
}

void pauli_exponential(Circuit& circuit, JsonView box, const Use& use) {
    emit_pauli_gadget(circuit, box["paulis"], box["phase"], use);
}

void pauli_pair(Circuit& circuit, JsonView box, const Use& use) {
    for (std::size_t i = 0; i < 2; ++i)
        emit_pauli_gadget(circuit, items_of(box["paulis_pair"], 2)[i], items_of(box["phase_pair"], 2)[i],
                          use);
}

void commuting_paulis(Circuit& circuit, JsonView box, const Use& use) {
    for (const JsonView gadget : box["pauli_gadgets"].items()) {
        const std::vector<JsonView> parts = items_of(gadget, 2);
        emit_pauli_gadget(circuit, parts[0], parts[1], use);
    }
}

void control(Circuit& circuit, JsonView box, const Use& use) {
    const std::uint64_t count = box["n_controls"].nat();
    if (count > use.qubits.size()) box["n_controls"].reject("the box has fewer qubits than this");
    Bits pattern;
    if (const std::optional<JsonView> state = box.find("control_state")) {
        for (std::uint64_t bit = count; bit-- > 0;)
            pattern.push_back(bit < 64 && (state->nat() >> bit & 1) != 0);
    }
    circuit.controlled(use.qubits.first(count), pattern,
                       [&] { emit_operation(circuit, use.inner(box["op"], use.qubits.subspan(count))); });
}

/// Each value of the first qubits selects an operation on the others.
void multiplexor(Circuit& circuit, JsonView box, const Use& use) {
    if (const auto is_exact = box.find("impl_diag"); is_exact && !is_exact->boolean())
        fail(Code::Unsupported, "without impl_diag, its unitary depends on how pytket decomposes it");
    for (const JsonView entry : box["op_map"].items()) {
        const std::vector<JsonView> parts = items_of(entry, 2);
        const Bits pattern = bits_of(parts[0].items());
        if (pattern.size() > use.qubits.size())
            parts[0].reject("the box has fewer qubits than this has bits");
        const Qubits targets = use.qubits.subspan(pattern.size());
        circuit.controlled(use.qubits.first(pattern.size()), pattern,
                           [&] { emit_operation(circuit, use.inner(parts[1], targets)); });
    }
}

void conjugation(Circuit& circuit, JsonView box, const Use& use) {
    const auto compute = [&] { emit_operation(circuit, use.inner(box["compute"], use.qubits)); };
    compute();
    emit_operation(circuit, use.inner(box["action"], use.qubits));
    const std::optional<JsonView> uncompute = box.find("uncompute");
    uncompute ? emit_operation(circuit, use.inner(*uncompute, use.qubits)) : circuit.inverted(compute);
}

void basis_permutation(Circuit& circuit, JsonView box, const Use& use) {
    std::map<Bits, Bits> images;
    for (const JsonView pair : box["permutation"].items()) {
        const std::vector<JsonView> ends = items_of(pair, 2);
        images[bits_of(items_of(ends[0], use.qubits.size()))] = bits_of(items_of(ends[1], use.qubits.size()));
    }
    for_each_transposition(std::move(images), box["permutation"], [&](const Bits& one, const Bits& other) {
        emit_transposition(circuit, use.qubits, one, other);
    });
}

struct Row {
    std::string_view type;
    void (*emit)(Circuit& circuit, JsonView box, const Use& use);
};

constexpr Row kRows[] = {
    {"CircBox", circuit_box},
    {"CustomGate", custom_gate},
    {"Unitary1qBox", unitary<1>},
    {"Unitary2qBox", unitary<2>},
    {"Unitary3qBox", unitary<3>},
    {"ExpBox", exponential_box},
    {"DiagonalBox", diagonal},
    {"StatePreparationBox", state_preparation},
    {"PauliExpBox", pauli_exponential},
    {"PauliExpPairBox", pauli_pair},
    {"PauliExpCommutingSetBox", commuting_paulis},
    {"QControlBox", control},
    {"MultiplexorBox", multiplexor},
    {"MultiplexedRotationBox", multiplexor},
    {"MultiplexedU2Box", multiplexor},
    {"ConjugationBox", conjugation},
    {"ToffoliBox", basis_permutation},
};

}  // namespace

bool emit_box(Circuit& circuit, std::string_view type, const Use& use) {
    const Row* const row = std::ranges::find(kRows, type, &Row::type);
    if (row == std::end(kRows)) return false;
    row->emit(circuit, use.op["box"], use);
    return true;
}

}  // namespace hugrun::ops::pytket
