#pragma once

#include "cli/command.hpp"

namespace hugrun::cli {

/// Makes every subcommand with its flags, in the order of their names.
std::vector<Command> all_commands();

/// Does all that the `hugrun` command does. The first argument is the program's name. Both the native program
/// and the Python package call this.
ExitStatus run_command_line(std::vector<std::string> arguments);

}  // namespace hugrun::cli
