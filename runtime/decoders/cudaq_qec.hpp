#pragma once

#include "hugrun/runtime/modules.hpp"
#include "runtime/gpu/module.hpp"

namespace hugrun::decoders {

inline constexpr std::string_view kModuleName = "cudaq-qec";

/// The built-in module. `config` is its configuration file, if one was found.
std::unique_ptr<const gpu::Module> load_cudaq_qec(const std::optional<std::string>& config,
                                                  std::span<const gpu::Lookup> lookups,
                                                  const ModuleOptions& options,
                                                  std::vector<std::string>& notes);

}  // namespace hugrun::decoders
