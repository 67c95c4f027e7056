#pragma once

#include <functional>

#include "hugrun/runtime/modules.hpp"
#include "runtime/modules/module.hpp"

namespace hugrun::decoders {
struct Guests;
}

namespace hugrun::detail {

/// What only the Python package can run.
struct Guests {
    using Loaded = std::unique_ptr<const modules::Module>;

    static const Guests& of(const ModuleOptions& options) {
        static const Guests none;
        return options.guests ? *options.guests : none;
    }

    /// Gives the options a copy of their own to change.
    static Guests& edit(ModuleOptions& options) {
        const auto own = std::make_shared<Guests>(of(options));
        options.guests = own;
        return *own;
    }

    /// By name, ahead of files and built-in modules. Each is given the module's configuration file, if any.
    std::map<std::string, std::function<Loaded(const std::optional<std::string>& config,
                                               std::span<const modules::Lookup>)>>
        modules;
    std::function<Loaded(const std::string& path, std::span<const modules::Lookup>)> load_wasm;
    std::shared_ptr<const decoders::Guests> decoders;
};

}  // namespace hugrun::detail
