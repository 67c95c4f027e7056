#pragma once

#include "runtime/analysis/timeline.hpp"

/// The gates that are not Clifford, as Clifft and Tsim add them to Stim's format: T, T_DAG, R_X, R_Y, R_Z, U3
/// and CCX. Angles are in half-turns.
namespace hugrun::analysis {

/// Adds the steps of a gate that has at most one control, or is a Toffoli gate.
void add_non_clifford(const quantum::MatrixGate& gate, Timeline& timeline);

struct NonCliffordInstruction {
    /// The gate's name, with any angles.
    std::string text;
    std::vector<Qubit> qubits;
};

/// Returns the instruction for a step of the kind `NonClifford`.
NonCliffordInstruction instruction_of(const Step& step);

}  // namespace hugrun::analysis
