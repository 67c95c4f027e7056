#pragma once

#include "cli/compile_flags.hpp"
#include "cli/run_flags.hpp"

namespace hugrun::cli {

/// The file and the flags of a command that loads a program and then runs or analyses it.
class ProgramFlags {
  public:
    RunFlags run;

    /// Gives the command its FILE, the flags for reading that, and the flags of these topics. Modules are
    /// loaded only if `Topic::Modules` is among them.
    void add_to(Command& command, std::initializer_list<Topic> topics);

    /// Reads, links and compiles the file for the device in `options`, and prints the program's notes. If
    /// that fails, it reports why and returns nothing.
    std::optional<Program> load(const RunOptions& options) const;
    const std::string& file() const { return file_; }

  private:
    std::string file_;
    InputFlags input_;
    CompileFlags compile_;
};

}  // namespace hugrun::cli
