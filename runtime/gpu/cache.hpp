#pragma once

#include <functional>
#include <span>

#include "runtime/gpu/unit.hpp"

namespace hugrun::gpu {

/// What `build` gives for these units and settings, which must cover all that decides it. It is kept
/// under `$XDG_CACHE_HOME/hugrun`. A damaged entry is rebuilt, and a cache that cannot be written is no
/// fault.
std::string cached_build(std::span<const Unit> units, std::span<const std::string> settings,
                         const std::function<std::string()>& build);

}  // namespace hugrun::gpu
