#include <algorithm>
#include <filesystem>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "extension/listing.hpp"
#include "runtime/modules/linker.hpp"

namespace hugrun::modules {
namespace {

namespace fs = std::filesystem;

/// Returns the file with its links resolved, if it lies within the folder.
std::optional<fs::path> within(const fs::path& folder, const fs::path& file) {
    std::error_code error;
    const fs::path root = fs::canonical(folder, error);
    if (error) return std::nullopt;
    fs::path found = fs::canonical(root / file, error);
    if (error || !fs::is_regular_file(found, error) || std::ranges::mismatch(root, found).in1 != root.end()) {
        return std::nullopt;
    }
    return found;
}

std::optional<fs::path> in_folders(const fs::path& path, const ModuleOptions& options) {
    for (const fs::path& candidate : {path, path.is_absolute() ? path.filename() : path}) {
        for (const std::string& folder : options.folders) {
            if (std::optional<fs::path> found = within(folder, candidate)) return found;
        }
    }
    return std::nullopt;
}

std::string list_folders(const ModuleOptions& options) {
    if (options.folders.empty()) return " supplied";
    return " under " +
           separated_by(" or ", options.folders, [](const std::string& each) { return printable(each); });
}

std::string find_file(const std::string& name, const ModuleOptions& options, Dialect dialect) {
    const fs::path path(name);
    for (const std::string& key : {name, path.filename().string()}) {
        const auto given = options.files.find(key);
        if (given == options.files.end()) continue;
        if (std::error_code error; !fs::is_regular_file(given->second, error)) {
            fail(Code::ModuleNotFound, "{}, given for the {} {}, is not a file", printable(given->second),
                 module_noun(dialect), printable(name));
        }
        return given->second;
    }
    if (const std::optional<fs::path> found = in_folders(path, options)) return *found;

    if (dialect == Dialect::Wasm) {
        fail(Code::ModuleNotFound,
             "the program calls the WebAssembly module {}, which is not{}; supply it with `modules` or "
             "`module_paths`, or with --module or --module-path",
             printable(name), list_folders(options));
    }
    fail(Code::ModuleNotFound,
         "the program calls the GPU module {0}, which is not{1}; supply it with --module {0}=FILE or "
         "--module-path",
         printable(name), list_folders(options));
}

}  // namespace

bool is_shared_library(std::string_view path) {
    const std::size_t last = path.find_last_not_of("0123456789.");
    return last != std::string_view::npos && has_ending(path.substr(0, last + 1), ".so");
}

std::string resolve_module(const std::string& name, const ModuleOptions& options, Dialect dialect) {
    std::string file = find_file(name, options, dialect);
    if (dialect == Dialect::Gpu && !has_ending(file, ".cu") && !has_ending(file, ".json") &&
        !is_shared_library(file)) {
        fail(Code::Unsupported,
             "the GPU module {} is not a .cu, .json or .so file; supply one with --module {}=FILE",
             printable(file), printable(name));
    }
    return file;
}

std::optional<std::string> resolve_config(const std::string& name, const std::set<std::string>& named,
                                          const ModuleOptions& options) {
    for (const std::string& key : {name, fs::path(name).filename().string()}) {
        if (const auto given = options.configs.find(key); given != options.configs.end())
            return given->second;
    }
    if (named.empty()) return std::nullopt;
    if (named.size() > 1) {
        fail(Code::InvalidConfig,
             "the program names both {1} and {2} as the configuration of {0}; choose with --config {0}=FILE",
             printable(name), printable(*named.begin()), printable(*named.rbegin()));
    }
    if (const std::optional<fs::path> found = in_folders(*named.begin(), options)) return *found;
    fail(Code::InvalidConfig,
         "the program configures {0} with {1}, which is not{2}; supply it with --config {0}=FILE or "
         "--module-path",
         printable(name), printable(*named.begin()), list_folders(options));
}

void refuse_config(const std::string& module, const std::optional<std::string>& config,
                   std::string_view reason) {
    if (!config) return;
    fail(Code::InvalidConfig,
         "{} cannot use its configuration {}, since {}; to run without it, give /dev/null in its place with "
         "--config, or configs= in Python",
         printable(module), printable(*config), reason);
}

}  // namespace hugrun::modules
