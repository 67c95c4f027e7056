#pragma once

#include "hugrun/runtime/program.hpp"
#include "runtime/vm/executable.hpp"

namespace hugrun::vm {

/// `Program::run`: spreads the shots, or one shot's amplitudes, over threads.
void run(const Executable& executable, const RunOptions& options,
         const std::function<void(const Shot&)>& deliver);

}  // namespace hugrun::vm
