#pragma once

#include "cli/command.hpp"

namespace hugrun::cli {

/// Returns whether the command line must give this flag or positional argument.
bool is_required(const Flag& flag);

/// Stores the arguments in the chosen command's flags and runs it, or prints the help that was asked for.
ExitStatus dispatch(const std::vector<Command>& commands, const std::vector<std::string>& arguments);

}  // namespace hugrun::cli
