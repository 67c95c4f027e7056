#pragma once

#include <optional>

#include "runtime/base/cache.hpp"
#include "runtime/gpu/unit.hpp"

/// Where the compilers look for headers, and how the headers that they report become dependencies.
namespace hugrun::gpu {

/// Returns the absolute folders of `CPATH` and `CPLUS_INCLUDE_PATH`, which both back ends search.
std::vector<std::string> include_folders_of_environment();

/// Returns the units' folders, and then those of the environment.
std::vector<std::string> user_include_folders(std::span<const Unit> units);

/// Returns false only if the units' text cannot ask for a header.
bool may_include(std::span<const Unit> units);

/// Returns the name by which a file in this folder is included, or nothing if it is elsewhere.
std::optional<std::string> name_under(std::string_view folder, std::string_view path);

struct IncludeSearch {
    /// Notes the headers that a compiler read, and the places where a new file would be read instead of one.
    /// Returns those headers that are the user's own.
    std::vector<std::string> note(std::span<const Unit> units, std::span<const std::string> headers,
                                  Dependencies& dependencies) const;
    /// Notes every place where a header of this name is, or could be.
    void note_search_for(const std::string& name, Dependencies& dependencies) const;

    /// The units' folders, and those of the environment.
    std::vector<std::string> user_folders;
    /// The compiler's or the toolkit's own.
    std::vector<std::string> system_folders;
};

}  // namespace hugrun::gpu
