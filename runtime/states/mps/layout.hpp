#pragma once

#include <functional>

#include "runtime/states/mps/chain.hpp"

namespace hugrun::quantum::mps {

/// Wires that some gates entangle with each other, directly or through the chains that they are in.
struct Entangled {
    /// The order in which the wires would be if each gate only joined the chains that it touches.
    std::vector<Wire> wires;
    /// The chains that some of the wires are in. The others are in |0>.
    std::vector<Chain> chains;
    std::vector<WireGate> gates;
};

/// Sorts gates by the wires that they will leave entangled. `take_chain` is asked once for the chain of each
/// wire that no earlier answer had, and gives that chain up.
std::vector<Entangled> sort_by_entanglement(std::vector<WireGate> gates, std::size_t wire_count,
                                            const std::function<std::optional<Chain>(Wire)>& take_chain);

/// Makes one chain of the wires, in an order that suits the gates, which it does not apply. The order of the
/// wires' numbers is preferred, since programs usually measure in that order. Sites are swapped only for an
/// order that should make the bonds much smaller.
Chain lay_out(Entangled& entangled, Truncation& truncation);

}  // namespace hugrun::quantum::mps
