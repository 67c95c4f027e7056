#pragma once

#include <functional>

#include "runtime/gates/pauli.hpp"
#include "runtime/states/mps/chain.hpp"

namespace hugrun::quantum::mps {

/// Paulis on some sites of a chain, in the order of the sites. There is at least one.
using SitePaulis = std::vector<std::pair<std::size_t, Pauli>>;

/// Returns the expectation value of each product of Paulis. `seen_as` gives the matrix that stands for a
/// Pauli at a site. A product costs only the sites from its first to its last, less those in which it starts
/// as another does.
std::vector<double> expectations(Chain& chain, std::span<const SitePaulis> products,
                                 const std::function<Matrix(std::size_t site, Pauli)>& seen_as,
                                 const Truncation& truncation);

/// Some wires as part of a pure state. `amplitudes` has a row for each value of the wires, of which the first
/// is the lowest bit, and a column for each state of whatever they are entangled with.
struct Purification {
    std::vector<Wire> wires;
    algebra::Matrix amplitudes;
};

/// Returns the state of some of a chain's wires, or nothing if it takes more than `most_entries` amplitudes
/// or too large a bond.
std::optional<Purification> purify(Chain chain, std::span<const Wire> wires, std::size_t most_entries,
                                   const Truncation& truncation);

/// Returns the state of two sets of wires that are not entangled with each other.
Purification combine(const Purification& low, const Purification& high);

}  // namespace hugrun::quantum::mps
