#pragma once

#include "runtime/states/mps/chain.hpp"

namespace hugrun::quantum::mps {

/// Applies gates to a chain that has all of their wires.
///
/// Of the gates that can come next, the leftmost goes first. So a deep circuit is done in diagonal sweeps,
/// which move the centre little, and which show early at the left end how large the bonds will get. Throws
/// `TooEntangled` as soon as they pass the truncation's limits, or the rest of the work does.
void evolve(Chain& chain, std::span<const WireGate> gates, Truncation& truncation);

}  // namespace hugrun::quantum::mps
