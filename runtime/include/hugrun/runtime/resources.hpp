#pragma once

#include "hugrun/runtime/program.hpp"

namespace hugrun {

/// How much of one thing the shots used.
struct Usage {
    /// It is NaN for Pauli gates that depend on outcomes which could not be simulated. The other two are then
    /// bounds.
    double mean = 0;
    std::uint64_t min = 0;
    std::uint64_t max = 0;
};

/// What a program's shots would cost on the machine. Gates under controls count as the gates that they are
/// compiled to.
struct ResourceCounts {
    /// How many shots were counted. It is less than was asked for only if the run was stopped.
    std::uint64_t shots = 0;
    /// If this is false, no shot was simulated, because every shot is sure to perform the same operations.
    bool is_sampled = true;

    /// The most qubits that are allocated at once.
    Usage qubits;
    /// T, Tdg and other rotations by odd multiples of pi/4. A Toffoli gate has seven.
    Usage t_gates;
    /// Rotations by angles that are no multiple of pi/4.
    Usage rotations;
    /// These two are about native gates. The depth is the longest chain of two-qubit gates in which each
    /// shares a qubit with the next, where qubits are numbered as they are allocated, lowest free first.
    Usage two_qubit_gates;
    Usage two_qubit_depth;
    Usage measurements;
    /// Calls of modules, decoders and registered code.
    Usage calls;

    /// The program's quantum ops, by names such as `CX` and `MeasureFree`.
    std::map<std::string, Usage> ops;
    /// What the platform is told to do: `Rxy`, `Rz`, `Rzz`, `Rpp`, `Reset`, `Measure` and `MeasureLeaked`.
    std::map<std::string, Usage> native_gates;
    /// The calls, by the function that is called.
    std::map<std::string, Usage> functions;
    /// What the user should know about these counts.
    std::vector<std::string> notes;
};

/// Counts what the shots of a run use, along the branches that they take. A program that is too wide to
/// simulate is counted if only Pauli gates depend on its outcomes. Throws `Error` if more does, or if a shot
/// panics.
ResourceCounts count_resources(const Program& program, const RunOptions& options);

/// Returns the counts as a table for people.
std::string to_string(const ResourceCounts& counts);
/// Returns the counts as one JSON object, whose keys are the names of the members, without `notes`.
std::string to_json(const ResourceCounts& counts);

}  // namespace hugrun
