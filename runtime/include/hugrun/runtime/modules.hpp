#pragma once

#include <functional>
#include <map>
#include <memory>

#include "hugrun/runtime/simulation.hpp"

namespace hugrun {

namespace gpu {
class Module;
struct Lookup;
}  // namespace gpu
namespace decoders {
struct Guests;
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

    // The rest is internal: it is how the Python package adds what it alone can run.

    /// By name, ahead of files and built-in modules.
    std::map<std::string, std::function<std::unique_ptr<const gpu::Module>(std::span<const gpu::Lookup>)>>
        supplied;
    std::function<std::unique_ptr<const gpu::Module>(const std::string& path, std::span<const gpu::Lookup>)>
        load_wasm;
    std::shared_ptr<const decoders::Guests> guests;
};

}  // namespace hugrun
