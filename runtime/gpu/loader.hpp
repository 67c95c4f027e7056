// runtime/gpu: modules that are CUDA source, a manifest of kernels, or a shared library.
//
// Start with `Loader` below. It reads a `Manifest` (manifest/), specialises it to the program's lookups as a
// `Plan` (plan.hpp), and has a `BackEnd` (back_end.hpp) compile and launch that: CUDA, or the CPU (host/).
// planned_module.cpp makes the result a `modules::Module`. prelude/ is the device code that every module is
// compiled with, and exported/ is the library through which Selene calls a module.
//
// A new kind of file is a case of `Loader::load`, whose ending `modules::resolve_module` must accept. A new
// built-in operator is a row in manifest/operators.hpp.

#pragma once

#include <exception>

#include "runtime/gpu/module_types.hpp"
#include "runtime/modules/linker.hpp"

namespace hugrun::gpu {

class BackEnd;

/// Loads modules of every kind. It starts CUDA when a module first needs it. Under `Device::Auto`, a
/// module that the card, the driver or the toolkit cannot serve goes to the host back end.
class Loader : public modules::FileLoader {
  public:
    /// A fallback to the host is explained in `notes`.
    Loader(const ModuleOptions& options, std::vector<std::string>& notes);
    ~Loader() override;

    std::unique_ptr<const Module> load(const std::string& path, std::span<const Lookup> lookups,
                                       const std::optional<std::string>& config) override;

  private:
    /// Starts CUDA, or throws what the first attempt threw.
    const BackEnd& start_cuda();

    const ModuleOptions& options_;
    std::vector<std::string>& notes_;
    std::unique_ptr<BackEnd> cuda_;
    std::exception_ptr cuda_failure_;
};

}  // namespace hugrun::gpu
