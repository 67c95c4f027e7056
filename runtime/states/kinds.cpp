#include "runtime/states/kinds.hpp"

#include <algorithm>

#include "runtime/states/mps/mps_state.hpp"
#include "runtime/states/near_clifford/near_clifford_state.hpp"
#include "runtime/states/stabilizer/stabilizer_state.hpp"
#include "runtime/states/vector/vector_state.hpp"

namespace hugrun::quantum {
namespace {

using near_clifford::NearCliffordState;

constexpr StateKind kKinds[] = {
    {Simulator::Auto, "auto", StabilizerState::make},
    // The processor gives the coinflip simulator's state no gates and no measurements.
    {Simulator::Coinflip, "coinflip", StabilizerState::make},
    {Simulator::Stabilizer, "stabilizer", StabilizerState::make, nullptr, StabilizerState::merge},
    {Simulator::NearClifford, "near-clifford", NearCliffordState::make, NearCliffordState::take_over,
     NearCliffordState::merge},
    {Simulator::StateVector, "statevector", VectorState::make, VectorState::take_over},
    // It takes no state over. `Fallback` starts a group again on it.
    {Simulator::Mps, "mps", mps::MpsState::make},
};

}  // namespace

std::span<const StateKind> state_kinds() { return kKinds; }

const StateKind& kind_of(Simulator simulator) {
    return *std::ranges::find(kKinds, simulator, &StateKind::simulator);
}

Simulator later_of(Simulator a, Simulator b) { return &kind_of(a) < &kind_of(b) ? b : a; }

}  // namespace hugrun::quantum
