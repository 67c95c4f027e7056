#pragma once

#include <cstddef>
#include <string>
#include <vector>

/// A library that stands in for libcuda.so.1. It records the calls that it gets, holds them to the rules in
/// cuda.h, and can fail any of them. It cannot run a cubin, so it runs the same source compiled for the host.
struct StandIn {
    /// The host's build of the module that will be loaded.
    std::string twin;
    /// The call of this index fails.
    std::size_t failing_call = SIZE_MAX;
    /// Whether a kernel runs at its launch, or only once its stream has been asked twice.
    bool runs_late = false;
    /// Whether a late kernel faults instead.
    bool faults = false;

    std::vector<std::string> calls;
    std::vector<std::string> broken_rules;
    /// Contexts, modules, streams and allocations that have not been released.
    std::size_t held = 0;
};

StandIn& stand_in();
