#pragma once

#include "runtime/gpu/host/guard.hpp"
#include "runtime/gpu/plan.hpp"
#include "runtime/gpu/prelude/protocol.cuh"

namespace hugrun::gpu {

/// Runs a kernel's blocks one after another on the calling thread, with a fiber for each of a block's
/// threads. Throws `Error` as `run_guarded` does, and for threads that wait for each other in vain.
void run_grid(protocol::HostKernel kernel, const LaunchShape& shape, const void* parameter,
              const Watch& watch);

}  // namespace hugrun::gpu
