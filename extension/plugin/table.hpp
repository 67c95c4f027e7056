#pragma once

#include "extension/plugin/boundary.hpp"
#include "hugrun/extension/registry.hpp"

namespace hugrun::plugins {

/// How many words may pass to or from one call.
inline constexpr std::size_t kMostWords = 65'536;

/// The first four are the boundary's roles.
enum class Role : std::uint8_t { Op, Function, Symbol, Constant, Type, Signature };

/// Returns a phrase for a message, such as "the op example.add".
std::string describe(Role role, std::string_view name);

/// One plugin.
struct Provider {
    std::string origin;
    std::vector<std::string> tags = {};
};

/// One thing that a plugin has registered.
struct Entry {
    std::shared_ptr<const Provider> provider;
    std::shared_ptr<void> data = {};
    const char* (*bind)(void* data, const HugrunUse*, HugrunBound*) = nullptr;
    /// Of a type, or 0 if its values are objects.
    std::size_t words = 0;

    /// Calls `bind`, and throws an `Error` that says who does not fit what.
    void bind_to(Role role, std::string_view name, const HugrunUse& use, HugrunBound* bound) const;
};

/// All that has been registered with a `Registry`. Copies of the registry share it, so it never changes.
struct Table {
    /// Returns the registry's table, or null if nothing has been registered.
    static const Table* of(const Registry& registry) { return registry.plugins_.get(); }
    /// Lets `set_up` register through the boundary. If it throws, nothing is added. Ops that are `trusted`
    /// are checked only when they are used, which spares reading their definitions.
    static void extend(Registry& registry, const std::string& origin,
                       const std::function<void(HugrunHost&)>& set_up, bool trusted = false);

    const Entry* find(Role role, std::string_view name) const;

    /// The definitions that the entries were written for. A file may carry others of the same names.
    Registry definitions;
    std::map<std::pair<std::string, Version>, std::pair<std::shared_ptr<const Extension>, std::string>>
        defined;
    std::map<std::pair<Role, std::string>, Entry> entries;
};

}  // namespace hugrun::plugins
