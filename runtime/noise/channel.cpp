#include "runtime/noise/channel.hpp"

#include <algorithm>
#include <cmath>

namespace hugrun::quantum {

std::string to_string(const Fault& fault, unsigned qubits) {
    std::string letters;
    for (unsigned i = 0; i < qubits; ++i) letters += fault.leaks[i] ? 'L' : letter_of(fault.paulis[i]);
    if (fault.returns[0] && fault.returns[1]) {
        letters += ", both leaks end";
    } else if (fault.returns[0] || fault.returns[1]) {
        letters += qubits == 1        ? ", leak ends"
                   : fault.returns[0] ? ", first leak ends"
                                      : ", second leak ends";
    }
    if (fault.drops_gate) letters += ", gate lost";
    if (fault.reading != Fault::Reading::Any)
        letters += fault.reading == Fault::Reading::Zero ? " on 0" : " on 1";
    return letters;
}

std::shared_ptr<Channel::Data> Channel::make_data(unsigned qubits, double probability,
                                                  std::vector<Term> terms) {
    auto data = std::make_shared<Data>(Data{qubits, lanes::Rate(probability), std::move(terms)});
    for (const auto& [fault, chance] : data->terms) {
        data->has_other_faults |= fault != Fault{fault.paulis};
        const unsigned random = (fault.leaks[0] ? 3 : 0) | (fault.leaks[1] ? 12 : 0);
        for (unsigned code = 0; code < 16; ++code) {
            if (((code ^ fault.pauli_code()) & ~random) == 0)
                data->pauli_probabilities[code] += chance / (1 << std::popcount(random));
        }
    }
    return data;
}

Channel::Channel(unsigned qubits, std::vector<Term> terms) {
    std::erase_if(terms, [](const Term& term) { return !(term.probability > 0) || term.fault == Fault(); });
    if (terms.empty()) return;
    double total = 0;
    for (const Term& term : terms) total += term.probability;
    std::shared_ptr<Data> data = make_data(qubits, std::min(total, 1.0), std::move(terms));
    double sum = 0;
    for (const Term& term : std::span(data->terms).first(data->terms.size() - 1)) {
        sum += term.probability;
        data->bounds.push_back(static_cast<Word>(std::ceil(sum / total * 0x1p32 - 0.5)));
    }
    data_ = std::move(data);
}

double Channel::leak_probability(unsigned qubit) const {
    double total = 0;
    for (const auto& [fault, probability] : terms()) total += fault.leaks[qubit] ? probability : 0;
    return total;
}

Channel Channel::depolarizing(unsigned qubits, double probability) {
    Channel channel;
    if (probability <= 0) return channel;
    const unsigned count = qubits == 1 ? 3 : 15;
    std::vector<Term> terms;
    for (unsigned code = 1; code <= count; ++code)
        terms.push_back({Fault::from_pauli_code(code), probability / count});
    channel.data_ = make_data(qubits, probability, std::move(terms));
    return channel;
}

Channel Channel::pauli(double x, double y, double z) {
    return {1, {{{{Pauli::X}}, x}, {{{Pauli::Y}}, y}, {{{Pauli::Z}}, z}}};
}

Channel Channel::leakage(double probability) { return {1, {{{.leaks = {true}}, probability}}}; }

}  // namespace hugrun::quantum
