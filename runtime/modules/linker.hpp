#pragma once

#include <map>
#include <set>

#include "hugrun/runtime/survey.hpp"
#include "runtime/modules/module.hpp"

namespace hugrun::modules {

/// `tket.gpu` and `tket.wasm` have the same ops, and each has its own modules and contexts.
enum class Dialect : std::uint8_t { Gpu, Wasm };

/// Returns what messages call a module of this dialect.
inline const char* module_noun(Dialect dialect) {
    return dialect == Dialect::Gpu ? "GPU module" : "WebAssembly module";
}

/// Holds a program's modules once they are loaded.
struct Linked {
    struct Entry {
        std::string name;
        /// The configurations that the program names with it.
        std::set<std::string> configs;
        /// This is null if the program calls nothing in the module.
        std::unique_ptr<const Module> module;
        /// For each of the program's lookups, this has the index of the module's function, or the reason why
        /// there is none.
        std::vector<std::variant<std::string, std::size_t>> functions;
    };

    /// Returns the most lanes that a thread should run at once, given the memory that modules need for each.
    std::size_t most_lanes() const;

    std::vector<Entry> modules;
    std::vector<Lookup> lookups;
    Dialect dialect = Dialect::Gpu;
};

/// A module that is part of hugrun, and so needs no file.
struct BuiltInModule {
    std::string_view name;
    /// Loads the module. `config` is its configuration file, if one was found.
    std::unique_ptr<const Module> (*load)(const std::optional<std::string>& config,
                                          std::span<const Lookup> lookups, const ModuleOptions& options,
                                          std::vector<std::string>& notes);
};

/// Loads the modules that are files.
class FileLoader {
  public:
    virtual ~FileLoader() = default;

    /// Throws `Error` with `Code::UndefinedFunction` or `Code::WrongPrototype` if a lookup does not fit.
    /// `config` is the module's configuration file, which it must be able to use.
    virtual std::unique_ptr<const Module> load(const std::string& path, std::span<const Lookup> lookups,
                                               const std::optional<std::string>& config) = 0;
};

/// Gathers the modules that a program names and the functions that it looks up in them.
class Linker {
  public:
    explicit Linker(Dialect dialect = Dialect::Gpu) : dialect_(dialect) {}

    /// Returns the module's number. Adding a name again gives the same number, as does adding a lookup again.
    std::size_t add_module(std::string_view name, std::optional<std::string_view> config);
    /// `module` is absent if it is known only when the program runs. Throws `Error` for types that no
    /// module's function can have.
    std::size_t add_lookup(Lookup lookup, std::optional<std::size_t> module);

    /// Returns what `link` would look for, without touching any file.
    std::vector<GpuModuleNeed> needs() const;
    /// Throws `Error` if `options` gives a configuration to a name that is none of these modules'.
    void check_configs(const ModuleOptions& options) const;
    /// Finds and compiles the modules. Throws `Error` for a function that is sure to be missing or wrong.
    /// A name stands for a module that Python supplies, or else a built-in one, or else a file.
    Linked link(const ModuleOptions& options, std::span<const BuiltInModule> built_in, FileLoader& files,
                std::vector<std::string>& notes) const;

  private:
    struct Wanted {
        std::string name;
        std::set<std::size_t> lookups;
        std::set<std::string> configs;
    };

    Dialect dialect_;
    std::vector<Wanted> modules_;
    std::vector<Lookup> lookups_;
    std::set<std::size_t> in_any_module_;
};

/// Returns whether the path ends in `.so`, with or without a version after it.
bool is_shared_library(std::string_view path);

/// Returns the file that a module's name stands for. Throws `Error` if there is none, or if it lies outside
/// the folders that `options` allows.
std::string resolve_module(const std::string& name, const ModuleOptions& options,
                           Dialect dialect = Dialect::Gpu);
/// Returns the module's configuration file: the one that `options` gives, or else the one in `named`, or else
/// none.
std::optional<std::string> resolve_config(const std::string& name, const std::set<std::string>& named,
                                          const ModuleOptions& options);
/// Throws `Error` if there is a configuration, for a module that cannot take one. `reason` says why it
/// cannot.
void refuse_config(const std::string& module, const std::optional<std::string>& config,
                   std::string_view reason);

}  // namespace hugrun::modules
