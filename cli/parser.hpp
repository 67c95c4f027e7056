#pragma once

#include "cli/command.hpp"

namespace hugrun::cli {

/// Stores the arguments in the chosen command's flags and runs it, or prints the help that was asked for.
ExitStatus dispatch(const std::vector<Command>& commands, const std::vector<std::string>& arguments);

}  // namespace hugrun::cli
