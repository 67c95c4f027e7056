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
    /// Choices that the user should hear of go to `notes`.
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
