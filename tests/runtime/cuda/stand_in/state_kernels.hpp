#pragma once

#include <optional>
#include <string_view>

#include "tests/runtime/cuda/stand_in/stand_in.hpp"

/// One of the state vector's kernels, compiled for the host from the text that NVRTC gets.
struct StateKernel {
    std::string_view name;
    std::size_t parameter_words;
    /// False if its threads disagree about a barrier, or write beyond the launch's shared memory.
    bool (*run)(const StandIn::Launch& launch, std::optional<unsigned> only_block);
};

/// Null if there is none.
const StateKernel* find_state_kernel(std::string_view name);
