#pragma once

#include "runtime/analysis/timeline.hpp"

namespace hugrun::analysis {

/// Replaces the leaks in a finished timeline by Paulis, and returns a note on each thing that this changes.
///
/// A leaked qubit loses its two-qubit gates and reads at random. Twirled, each lost gate is a Pauli on the
/// other qubit half the time. So each gate and each measurement gets a channel of its own, with the
/// probability that the qubit has leaked by then. If the measurement has a herald, that moves to a further
/// qubit, which all those channels flip.
std::vector<std::string> replace_leaks(Timeline& timeline);

}  // namespace hugrun::analysis
