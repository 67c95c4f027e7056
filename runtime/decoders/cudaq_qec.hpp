#pragma once

#include "hugrun/runtime/modules.hpp"
#include "runtime/decoders/session.hpp"

namespace hugrun::decoders {

inline constexpr std::string_view kModuleName = "cudaq-qec";

/// Throws `Error` if the module has no such function, or has it with another signature.
const FunctionRow& function_of(const modules::Lookup& lookup);

/// The built-in module. `config` is its configuration file, if one was found.
std::unique_ptr<const modules::Module> load_cudaq_qec(const std::optional<std::string>& config,
                                                      std::span<const modules::Lookup> lookups,
                                                      const ModuleOptions& options,
                                                      std::vector<std::string>& notes);

/// Returns the module's decoders by id, or none if it is not the built-in one.
std::span<const ConfiguredDecoder> decoders_of(const modules::Module& module);

}  // namespace hugrun::decoders
