#pragma once

#include <functional>
#include <span>

#include "runtime/states/context.hpp"

namespace hugrun::quantum {

/// Lets an analysis of a single shot see and choose which operator of a Kraus channel acts. Each thread has
/// one, as `Context::kept`. A `site` is the position of the channel.
struct KrausHooks {
    explicit KrausHooks(Context& /*context*/) {}

    /// Is told that the next outcome, which a `FaultScript` may choose, is this bit of the operator's index.
    std::function<void(Word site, unsigned bit, Word position)> before_outcome;
    /// Is told the index of the operator that has acted.
    std::function<void(Word site, std::span<const Qubit> qubits, unsigned index)> acted;
};

}  // namespace hugrun::quantum
