#pragma once

#include "runtime/states/near_clifford/vector_pool.hpp"
#include "runtime/states/outcome_draw.hpp"

namespace hugrun::quantum::near_clifford {

/// What differs between the lanes in one step.
struct StepInputs {
    /// By rotation: a bit for each lane in which its angle is negated, or null if there is no such lane.
    std::span<const Word* const> signs = {};
    /// For a tensor product: the factor whose qubits are added.
    const Factor* partner = nullptr;
    /// Draws a measurement's outcomes. With none, each lane's is certain.
    OutcomeDraw* draw = nullptr;
    /// The lanes in which the physical outcome is the opposite of the measured qubit's value.
    lanes::BitRow is_flipped = {};
};

/// What a step leaves for the frames.
struct StepOutputs {
    /// The lanes in which the measured qubit was 1.
    lanes::Mask ones;
    /// By bit of `Transition::pauli`: the lanes whose state has that X or Z beside its vector.
    std::array<lanes::Mask, 16> paulis;
};

/// Takes the active lanes of a factor through a step. Its list of qubits is left to the caller.
StepOutputs advance(Factor& factor, const Step& step, const StepInputs& inputs, VectorPool& pool,
                    const lanes::Lanes& lanes);

}  // namespace hugrun::quantum::near_clifford
