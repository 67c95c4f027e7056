#pragma once

#include "hugrun/runtime/simulation.hpp"
#include "runtime/bytecode/executable.hpp"
#include "runtime/modules/linker.hpp"

namespace hugrun::analysis {

/// Returns the modules that a program names, whether or not they are loaded, or null if it calls none.
std::shared_ptr<const modules::Linked> modules_of(const bytecode::Executable& executable,
                                                  modules::Dialect dialect);

/// Throws `Error` if the noise model declares the latency of a function that the program does not look up.
void check_latencies(const bytecode::Executable& executable, const Noise& noise);

}  // namespace hugrun::analysis
