#pragma once

#include "hugrun/runtime/program.hpp"

namespace hugrun {

struct Package;

/// A function that a program looks up in a GPU module.
struct GpuFunctionNeed {
    /// Its id or its name.
    std::variant<std::uint64_t, std::string> key;
    Signature signature;
    /// Its C type, as in `double(int64_t, bool)`.
    std::string prototype;
    /// False if only a run can tell which of several modules is asked for it.
    bool is_certain = true;
};

struct GpuModuleNeed {
    std::string name;
    /// The configuration files that the program names with it.
    std::vector<std::string> configs;
    std::vector<GpuFunctionNeed> functions = {};
    /// The file that the name resolves to. Empty if there is none, or if nothing is looked up in it.
    std::string file = {};
};

/// What it would take to run a program.
struct Survey {
    /// Why it cannot run. If there is no reason, a GPU module may still fail to compile or lack a function.
    std::vector<Diagnostic> obstacles;
    /// The modules that the entry point can reach or, with none to run, all that the graph mentions.
    std::vector<GpuModuleNeed> gpu_modules;
    /// The name and type of each argument that a run must be given.
    std::vector<std::pair<std::string, Type>> arguments = {};
};

/// Does what `Program`'s constructor does, up to finding the files of the GPU modules. It never reads,
/// compiles or loads them, touches no device and runs nothing. Faults of the graph are not thrown.
Survey survey(const Graph& graph, const CompileOptions& options = {});
/// Surveys a package, whose modules are linked if there are several.
Survey survey(const Package& package, const CompileOptions& options = {});

}  // namespace hugrun
