#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "hugrun/runtime/device.hpp"
#include "runtime/gpu/finding.hpp"

namespace hugrun {

/// Tries each back end by using it: this compiles code, and starts CUDA on the card of this number.
std::vector<Finding> examine_back_ends(unsigned card = 0);

/// Reads architectures such as `sm_90`, `90` or `9.0`. A text may list several, between commas. Throws
/// `Error` with `Code::InvalidOption` for any other text.
std::vector<int> parse_architectures(std::span<const std::string> texts);

/// Compiles and links a program's device code for each architecture, and gives a finding for each module and
/// decoder. It needs no GPU. With no architectures it takes the card's, or sm_90 if there is no card. `load`
/// must load the program on the device that it is given, and let go of it. What `load` throws is passed on.
std::vector<Finding> examine_program(std::vector<int> architectures, unsigned card,
                                     const std::function<void(Device)>& load);

}  // namespace hugrun
