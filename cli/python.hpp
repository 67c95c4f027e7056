#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace hugrun {
class Registry;
struct ModuleOptions;
}  // namespace hugrun

// What the command gets from the Python package. Python code is named only by the user's flags, as a
// *reference*: `FILE.py`, `FILE.py:OBJECT` or `MODULE:OBJECT`.
namespace hugrun::cli {

struct PythonFlags {
    /// A reference for each module that is a Python class.
    std::map<std::string, std::string> modules;
    /// Each is `TYPE=REFERENCE`, or a reference to a dict of decoders.
    std::vector<std::string> decoders;
    std::map<std::string, double> wasm_limits;
};

/// The package sets this before it runs a command line. In the native program both functions are null.
struct PythonPackage {
    std::function<void(Registry& registry, const std::vector<std::string>& references)> add_plugins;
    std::function<void(ModuleOptions& options, const PythonFlags& flags)> add_hooks;
};
PythonPackage& python_package();

/// Tells a reference from the path of a library or a module.
bool is_python_reference(const std::string& text);

/// Adds the plugins that the references name. Throws `NeedsPython` or `Error`.
void add_python_plugins(Registry& registry, const std::vector<std::string>& references);

/// Lets a program use Python's modules and decoders, and WebAssembly. In the native program, this or the
/// loading of a program that uses them throws `NeedsPython`.
void add_python_hooks(ModuleOptions& options, const PythonFlags& flags);

}  // namespace hugrun::cli
