#pragma once

#include "cli/input.hpp"
#include "hugrun/runtime/program.hpp"

namespace hugrun::cli {

/// The flags that say what to run, and where its GPU modules are.
class CompileFlags {
  public:
    void add_to(Command& command);
    /// Adds only `--entry`, for a command that calls no module.
    void add_entry_to(Command& command);
    /// Returns what the flags say, with the folder of `file` as the first in which modules are looked for.
    /// Throws `WrongUsage`, `Error` or `NeedsPython`.
    CompileOptions options_for(const std::string& file) const;

  private:
    std::string entry_;
    std::vector<std::string> modules_;
    std::vector<std::string> module_paths_;
    std::vector<std::string> configs_;
    std::vector<std::string> decoders_;
    std::vector<std::string> wasm_limits_;
    bool resident_ = false;
    bool loads_modules_ = false;
};

/// Reads the file, and links its modules if it has several. Throws `Error`.
Graph load_linked(const std::string& file, const InputFlags& input, const CompileOptions& options);

}  // namespace hugrun::cli
