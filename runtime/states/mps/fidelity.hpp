#pragma once

#include "hugrun/runtime/simulation.hpp"

namespace hugrun::quantum {
class Context;
}

namespace hugrun::quantum::mps {

/// Returns whether a run allows matrix product states to be approximate.
inline bool truncates(const SimulationOptions& options) {
    return options.max_bond || options.truncation_fidelity < 1;
}

/// The lowest fidelity that any shot of a thread has kept. It is had from `Context::kept`.
struct LowestFidelity {
    explicit LowestFidelity(const Context& /*context*/) {}

    double value = 1;
};

}  // namespace hugrun::quantum::mps
