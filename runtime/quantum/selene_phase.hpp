#pragma once

#include "hugrun/runtime/simulation.hpp"
#include "runtime/gates/gates.hpp"

namespace hugrun::quantum {

/// Returns the factor between a gate and the product of its native gates in Selene's Quest, whose RZZ leaves
/// |00> alone.
std::complex<double> selene_phase(const Operation& operation, Platform platform);

}  // namespace hugrun::quantum
