#pragma once

#include "hugrun/runtime/program.hpp"
#include "runtime/gpu/module.hpp"

namespace hugrun::gpu {

class BackEnd;

/// Whether `Loader` knows the file's ending.
bool is_module_file(std::string_view path);

/// Loads modules of every kind. It chooses a back end when one first needs it.
class Loader {
  public:
    /// Choices that the user should hear of go to `notes`.
    Loader(const ModuleOptions& options, std::vector<std::string>& notes);
    ~Loader();

    /// Throws `Error` with `Code::UndefinedFunction` or `Code::WrongPrototype` if a lookup does not fit.
    std::unique_ptr<const Module> load(const std::string& path, std::span<const Lookup> lookups);

  private:
    const BackEnd& back_end();

    const ModuleOptions& options_;
    std::vector<std::string>& notes_;
    std::unique_ptr<BackEnd> back_end_;
};

}  // namespace hugrun::gpu
