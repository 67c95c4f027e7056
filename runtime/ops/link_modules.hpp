#pragma once

#include "runtime/modules/linker.hpp"

namespace hugrun::ops {

/// Links a program's modules, with every kind of module that hugrun has.
modules::Linked link_modules(const modules::Linker& linker, const ModuleOptions& options,
                             std::vector<std::string>& notes);

}  // namespace hugrun::ops
