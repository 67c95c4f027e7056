#include "runtime/noise/attached_channels.hpp"

#include <algorithm>
#include <set>

#include "extension/fail.hpp"

namespace hugrun::quantum {
namespace {

using Attached = HardwareNoise::Attached;
using Place = Attached::Place;

/// Returns how many qubits the op has.
unsigned read_place(const JsonView& entry, Attached& attached) {
    const std::optional<JsonView> before = entry.find("before");
    const std::optional<JsonView> after = entry.find("after");
    if (before.has_value() == after.has_value()) entry.reject(R"(give either "before" or "after")");
    const JsonView& op = before ? *before : *after;
    if (op.string() == (before ? "measure" : "reset")) {
        attached.place = before ? Place::BeforeMeasurement : Place::AfterReset;
        return 1;
    }
    attached.place = before ? Place::BeforeGate : Place::AfterGate;
    for (const GateId id : {GateId::PhasedX, GateId::Rz, GateId::ZZPhase, GateId::PhasedXX}) {
        attached.gate = id;
        if (op.string() == gate_of(id).name) return gate_of(id).qubits;
    }
    op.reject(fmt::format(R"(expected "PhasedX", "Rz", "ZZPhase", "PhasedXX" or "{}", found {})",
                          before ? "measure" : "reset", op.dump()));
}

/// Returns how many qubits the faults are on.
unsigned read_paulis(const JsonView& table, Attached& attached) {
    // The letters are in the order of `Pauli`, and L is a leak.
    constexpr std::string_view kLetters = "IXZYL";
    std::map<Fault, double> by_fault;
    std::size_t qubits = 0;
    double total = 0;
    for (const auto& [letters, value] : table.members()) {
        if (letters.empty() || letters.size() > 2 ||
            letters.find_first_not_of(kLetters) != std::string_view::npos)
            table.reject(
                fmt::format("expected one or two of I, X, Y, Z and L, found {}", json_quoted(letters)));
        if (qubits != 0 && letters.size() != qubits) table.reject("its keys must have the same length");
        qubits = letters.size();
        Fault fault;
        for (std::size_t i = 0; i < qubits; ++i) {
            fault.leaks[i] = letters[i] == 'L';
            fault.paulis[i] = static_cast<Pauli>(kLetters.find(letters[i]) % 4);
        }
        const double probability = value.real();
        if (!(probability >= 0 && probability <= 1))
            value.reject("expected a probability, from 0 to 1, found " + value.dump());
        if (!by_fault.emplace(fault, probability).second)
            table.reject(fmt::format("{} is given twice", letters));
        total += probability;
    }
    if (total > 1 + 1e-12)
        table.reject(fmt::format("its probabilities add up to {}, which is above 1", total));
    std::vector<Channel::Term> terms;
    for (const auto& [fault, probability] : by_fault) terms.push_back({fault, probability});
    attached.faults = Channel(static_cast<unsigned>(qubits), std::move(terms));
    return static_cast<unsigned>(qubits);
}

std::complex<double> read_complex(const JsonView& value) {
    if (!value.is_array()) return value.real();
    const std::vector<JsonView> parts = value.items();
    if (parts.size() != 2) value.reject("expected a number, or a list of its real and imaginary parts");
    return {parts[0].real(), parts[1].real()};
}

/// Returns how many qubits the operators are on.
unsigned read_kraus(const JsonView& list, Attached& attached) {
    constexpr std::size_t kMostOperators = 16;
    constexpr double kTolerance = 1e-6;
    const std::vector<JsonView> matrices = list.items();
    if (matrices.empty() || matrices.size() > kMostOperators)
        list.reject(fmt::format("expected 1 to {} matrices, found {}", kMostOperators, matrices.size()));
    const std::size_t size = matrices[0].items().size();
    if (size != 2 && size != 4) matrices[0].reject(fmt::format("expected 2 or 4 rows, found {}", size));
    const auto items_of = [size](const JsonView& value, std::string_view what) {
        std::vector<JsonView> items = value.items();
        if (items.size() != size)
            value.reject(fmt::format("expected {} {}, found {}", size, what, items.size()));
        return items;
    };
    std::vector<KrausChannel::Operator> operators;
    for (const JsonView& matrix : matrices) {
        KrausChannel::Operator& entries = operators.emplace_back();
        for (const JsonView& row : items_of(matrix, "rows")) {
            for (const JsonView& entry : items_of(row, "entries")) entries.push_back(read_complex(entry));
        }
    }
    auto channel = std::make_shared<const KrausChannel>(operators);
    if (!(channel->defect() <= kTolerance)) {
        list.reject(fmt::format("the sum of K†K must be the identity, within {}, but is off by {:.3g}",
                                kTolerance, channel->defect()));
    }
    std::vector<Channel::Term> terms;
    for (unsigned code = 1; code < 16; ++code)
        terms.push_back({Fault::from_pauli_code(code), channel->twirled()[code]});
    attached.faults = Channel(channel->qubits(), std::move(terms));
    if (!channel->is_pauli()) attached.operators = channel;
    return channel->qubits();
}

}  // namespace

std::vector<Attached> read_attached_channels(const JsonView& list) {
    std::vector<Attached> channels;
    for (const JsonView& entry : list.items()) {
        std::set<std::string_view> seen;
        for (const auto& [key, value] : entry.members()) {
            if (key != "before" && key != "after" && key != "paulis" && key != "kraus")
                entry.reject(fmt::format("there is no key {}; there are before, after, paulis and kraus",
                                         json_quoted(key)));
            if (!seen.insert(key).second) entry.reject(fmt::format("{} is given twice", key));
        }
        Attached attached{};
        const unsigned qubits_of_op = read_place(entry, attached);
        const std::optional<JsonView> paulis = entry.find("paulis");
        const std::optional<JsonView> kraus = entry.find("kraus");
        if (paulis.has_value() == kraus.has_value()) entry.reject(R"(give either "paulis" or "kraus")");
        if ((paulis ? read_paulis(*paulis, attached) : read_kraus(*kraus, attached)) > qubits_of_op)
            entry.reject("the channel is on two qubits, but its op has one");
        if (attached.faults || attached.operators) channels.push_back(std::move(attached));
    }
    return channels;
}

}  // namespace hugrun::quantum
