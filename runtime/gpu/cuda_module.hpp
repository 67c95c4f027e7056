#pragma once

#include <functional>

#include "hugrun/extension/error.hpp"
#include "hugrun/runtime/device.hpp"
#include "runtime/gpu/module_types.hpp"

namespace hugrun::gpu {

/// Loads a module on the host back end, in place of CUDA, which has failed for this reason.
using LoadOnHost = std::function<std::unique_ptr<const Module>(const Error& reason)>;

/// Wraps a module that was loaded on CUDA, since the card may be lost afterwards: the process forks, the card
/// fills up, or another program's kernel faults. Under `Device::Auto` a context that holds no state then
/// moves to the host. Otherwise its calls fail, without touching what a forked child has inherited.
std::unique_ptr<const Module> watch_cuda_module(std::unique_ptr<const Module> module, std::string path,
                                                Device device, LoadOnHost load_on_host);

}  // namespace hugrun::gpu
