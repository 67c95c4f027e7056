#pragma once

#include "runtime/states/context.hpp"

namespace hugrun::quantum {

/// A noise model that turns every waiting qubit spreads magic and entanglement through a whole program. So
/// `auto` gives up early on one that is too wide for any state vector, and not once the memory is full. Each
/// thread has one of these, from `Context::kept`.
struct CoherentNoise {
    /// The limits that then hold for a near-Clifford factor and for a matrix product state.
    static constexpr std::size_t kMostFactorQubits = 18;
    static constexpr std::size_t kMostBond = 128;

    explicit CoherentNoise(const Context& /*context*/) {}

    static bool has_limits(Context& context) {
        constexpr std::size_t kMostNarrow = 40;
        return context.options.simulator == Simulator::Auto && context.qubit_count > kMostNarrow &&
               context.kept<CoherentNoise>().is_on;
    }

    bool is_on = false;
};

}  // namespace hugrun::quantum
