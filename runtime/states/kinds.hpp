#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "hugrun/runtime/simulation.hpp"
#include "runtime/lanes/mask.hpp"

namespace hugrun::quantum {

class Context;
class State;

/// One of two sides that have met: its state, which may be replaced, and its lanes.
struct MergingSide {
    std::shared_ptr<State>& state;
    const lanes::Mask& lanes;
};

/// A row of the table of simulators.
struct StateKind {
    Simulator simulator;
    /// The name that users choose it by.
    std::string_view name;
    /// Returns a state in which every qubit is 0.
    std::shared_ptr<State> (*make)(Context& context);
    /// Returns the active lanes' state as one of this kind, after an earlier kind has declined, or null if
    /// this kind does not suit. `auto` never goes over to a kind that lacks this function.
    std::shared_ptr<State> (*take_over)(Context& context) = nullptr;
    /// Gives the active side a state that serves the lanes of both, and rewrites frames to match. The two
    /// states are of this kind or of earlier ones. If it returns false, each lane's state is as it was.
    /// Sides never merge if the kind of either lacks this function.
    bool (*merge)(MergingSide active, MergingSide other, Context& context) = nullptr;
};

/// Returns all simulators. A state only ever goes over to a kind that comes later.
std::span<const StateKind> state_kinds();

const StateKind& kind_of(Simulator simulator);

/// Returns the one of two simulators that comes later in the table.
Simulator later_of(Simulator a, Simulator b);

}  // namespace hugrun::quantum
