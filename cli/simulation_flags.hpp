#pragma once

#include "cli/command.hpp"
#include "hugrun/runtime/program.hpp"

namespace hugrun::cli {

/// The flags that choose the simulator and the noise.
struct SimulationFlags {
    std::string simulator = "auto";
    std::string precision = "double";
    std::string platform = "helios";
    std::vector<std::string> noise;

    void add_to(Command& command);
    /// Only `--noise` and `--platform`.
    void add_noise_to(Command& command);
    /// Throws `WrongUsage`.
    SimulationOptions options() const;
};

/// As `--simulator` has it.
std::string_view name_of(Simulator simulator);

}  // namespace hugrun::cli
