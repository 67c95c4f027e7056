#pragma once

#include "cli/command.hpp"
#include "hugrun/graph/package.hpp"

namespace hugrun::cli {

/// The flags of every command that reads an envelope.
class InputFlags {
  public:
    void add_to(Command& command);
    ReadOptions read_options() const;

  private:
    std::vector<std::string> extension_paths_;
    std::vector<std::string> plugin_paths_;
    Limits limits_;
};

}  // namespace hugrun::cli
