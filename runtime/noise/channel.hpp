#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/gates/clifford.hpp"
#include "runtime/lanes/draws.hpp"

namespace hugrun::quantum {

/// One thing that can go wrong on one or two qubits. The default value does nothing.
struct Fault {
    enum class Reading : std::uint8_t { Any, Zero, One };

    /// The Pauli that each qubit gets. At a measurement, X flips the reported bit and leaves the qubit alone.
    std::array<Pauli, 2> paulis = {};
    /// Whether each qubit leaks.
    std::array<bool, 2> leaks = {};
    /// Whether each qubit comes back if it has leaked. If it has not, it does not get its Pauli either.
    std::array<bool, 2> returns = {};
    /// Whether the gate that follows is lost.
    bool drops_gate = false;
    /// At a measurement, the true reading that the fault needs. It leaves the other alone.
    Reading reading = Reading::Any;

    /// Returns the two Paulis as a number from 0 to 15, with the first qubit's in the low two bits.
    unsigned pauli_code() const {
        return static_cast<unsigned>(paulis[0]) + 4 * static_cast<unsigned>(paulis[1]);
    }
    static Fault from_pauli_code(unsigned code) {
        return {{static_cast<Pauli>(code % 4), static_cast<Pauli>(code / 4)}};
    }

    friend auto operator<=>(const Fault&, const Fault&) = default;
};

/// Returns a letter for each qubit: its Pauli, or L if it leaks. Any other effect follows in words.
std::string to_string(const Fault& fault, unsigned qubits);

/// A list of faults on one or two qubits, with their probabilities. At most one of them strikes at a time.
///
/// A channel never changes, and its copies share their data.
class Channel {
  public:
    struct Term {
        Fault fault;
        double probability;

        friend bool operator==(const Term&, const Term&) = default;
    };

    /// Makes the channel that never strikes.
    Channel() = default;
    /// Terms with no probability or no effect are left out. The caller has checked that the rest add up to at
    /// most 1.
    Channel(unsigned qubits, std::vector<Term> terms);

    /// With this probability, one of the 3 Paulis or of the 15 pairs strikes, and all are equally likely.
    static Channel depolarizing(unsigned qubits, double probability);
    static Channel pauli(double x, double y, double z);
    static Channel leakage(double probability);

    /// Whether it ever strikes. The methods below are only for a channel that does.
    explicit operator bool() const { return data_ != nullptr; }

    unsigned qubits() const { return data_->qubits; }
    std::span<const Term> terms() const { return data_->terms; }
    /// Returns the probability that any fault strikes.
    double probability() const { return data_->rate.probability(); }
    const lanes::Rate& rate() const { return data_->rate; }
    /// Returns the probability of each pair of Paulis, by `Fault::pauli_code`. A leak counts as I, X, Y or
    /// Z, all equally likely.
    const std::array<double, 16>& pauli_probabilities() const { return data_->pauli_probabilities; }

    /// Given that a fault strikes, returns which one. `choice` is uniform over its 32 bits.
    const Fault& pick(std::uint32_t choice) const {
        const Data& data = *data_;
        if (data.bounds.empty()) return pick_evenly(data.terms, choice);
        std::size_t index = 0;
        for (const Word bound : data.bounds) index += choice >= bound ? 1 : 0;
        return data.terms[index].fault;
    }

    /// Calls `visit(lane, fault)` with what `pick` gives for each hit.
    template <class Visit>
    void for_each_fault(std::span<const lanes::Draws::Hit> hits, const Visit& visit) const {
        // The compiler cannot know that `visit` leaves the channel alone, so the usual case reads it only
        // once.
        const std::span<const Term> all = terms();
        if (data_->bounds.empty()) {
            for (const auto [lane, choice] : hits) visit(lane, pick_evenly(all, choice));
        } else {
            for (const auto [lane, choice] : hits) visit(lane, pick(choice));
        }
    }

    /// Returns the probability that this one of its qubits leaks.
    double leak_probability(unsigned qubit) const;
    /// Whether any of its faults does more than apply Paulis.
    bool has_other_faults() const { return data_->has_other_faults; }

    friend bool operator==(const Channel& a, const Channel& b) {
        return a.data_ == b.data_ || (a && b && a.qubits() == b.qubits() && a.data_->terms == b.data_->terms);
    }

  private:
    struct Data {
        unsigned qubits;
        lanes::Rate rate;
        std::vector<Term> terms;
        /// For each term but the first, the lowest choice that picks it. Empty if all are equally likely.
        std::vector<Word> bounds = {};
        bool has_other_faults = false;
        std::array<double, 16> pauli_probabilities = {};
    };

    static const Fault& pick_evenly(std::span<const Term> terms, std::uint32_t choice) {
        return terms[Word{choice} * terms.size() >> 32].fault;
    }
    static std::shared_ptr<Data> make_data(unsigned qubits, double probability, std::vector<Term> terms);

    std::shared_ptr<const Data> data_;
};

}  // namespace hugrun::quantum
