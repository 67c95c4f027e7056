#pragma once

#include "runtime/analysis/circuit_tracer.hpp"

namespace hugrun::analysis {

/// The trace of a program in which each check passes at the first attempt.
struct AcceptedRun {
    std::unique_ptr<CircuitTracer> trace;
    /// The checks whose failure throws away all that led to it, by a retry or an exit.
    std::vector<Check> rejecting;
};

/// Traces a program for its decoders. Throws `Error`, with the place, if what they are given depends on how
/// often an attempt failed.
///
/// Checks are found by tracing: where two sides cannot merge as one circuit, the branch that split them is a
/// check, and the trace starts again. The accepted run takes the path that noiseless shots take. Then the
/// program is traced again with one check made to fail, and must give its decoders bits with the same
/// `History`.
AcceptedRun trace_accepted_run(const vm::Environment& environment);

}  // namespace hugrun::analysis
