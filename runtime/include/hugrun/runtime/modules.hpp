#pragma once

#include <map>
#include <memory>

#include "hugrun/runtime/simulation.hpp"

namespace hugrun {

namespace detail {
struct PythonHooks;
}

/// Where a program's GPU modules are, and what runs them. Modules are native code, so a name in a graph
/// resolves nowhere else.
struct ModuleOptions {
    /// The file to use for a module's name.
    std::map<std::string, std::string> files;
    /// The configuration file for a module's name, in place of any that the program names.
    std::map<std::string, std::string> configs;
    /// Where to look for the other files; usually first the program's own folder.
    std::vector<std::string> folders;
    Device device = Device::Auto;
    /// Keeps a kernel running for each context, which answers a call sooner than a launch can.
    bool resident = false;
    /// If false, no module is looked for, and a call fails. `trace_circuit` needs none.
    bool are_loaded = true;
    /// Internal.
    std::shared_ptr<const detail::PythonHooks> python_hooks;
};

}  // namespace hugrun
