#pragma once

#include "hugrun/runtime/program.hpp"
#include "runtime/bytecode/executable.hpp"

namespace hugrun::vm {

/// Does the work of `Program::run_batches`. It spreads groups of shots, or one state's amplitudes, over
/// threads.
RunSummary run(const bytecode::Executable& executable, const RunOptions& options,
               const std::function<void(const Batch&)>& deliver);

}  // namespace hugrun::vm
