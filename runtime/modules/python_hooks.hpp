#pragma once

#include <functional>

#include "hugrun/runtime/modules.hpp"
#include "runtime/modules/module.hpp"

namespace hugrun::decoders {
struct PythonHooks;
}

namespace hugrun::detail {

/// Holds the modules and decoders that only the Python package can supply.
struct PythonHooks {
    using Loaded = std::unique_ptr<const modules::Module>;

    static const PythonHooks& of(const ModuleOptions& options) {
        static const PythonHooks none;
        return options.python_hooks ? *options.python_hooks : none;
    }

    /// Gives the options a copy of their own to change.
    static PythonHooks& edit(ModuleOptions& options) {
        const auto own = std::make_shared<PythonHooks>(of(options));
        options.python_hooks = own;
        return *own;
    }

    /// These load modules by name, and take precedence over files and built-in modules. Each is given the
    /// module's configuration file, if it has one.
    std::map<std::string, std::function<Loaded(const std::optional<std::string>& config,
                                               std::span<const modules::Lookup>)>>
        modules;
    std::function<Loaded(const std::string& path, std::span<const modules::Lookup>)> load_wasm;
    std::shared_ptr<const decoders::PythonHooks> decoders;
};

}  // namespace hugrun::detail
