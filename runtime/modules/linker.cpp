#include "runtime/modules/linker.hpp"

#include <algorithm>
#include <filesystem>

#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "runtime/modules/data_type.hpp"
#include "runtime/modules/python_hooks.hpp"

namespace hugrun::modules {
namespace {

using Load = std::function<std::unique_ptr<const Module>(std::span<const Lookup>)>;

namespace fs = std::filesystem;

/// Finds the configuration of any module but the built-in one. A user runs a module without the file that
/// the program names by giving /dev/null, or any empty file, in its place.
std::optional<std::string> find_config(const std::string& name, const std::set<std::string>& named,
                                       const ModuleOptions& options) {
    std::optional<std::string> config = resolve_config(name, named, options);
    if (!config || *config == "/dev/null") return std::nullopt;
    std::error_code error;
    const std::uintmax_t size = fs::file_size(*config, error);
    if (error) {
        fail(Code::InvalidConfig, "{}, given as the configuration of {}, is not a file", printable(*config),
             printable(name));
    }
    const bool is_given =
        std::ranges::any_of(options.configs, [&](const auto& each) { return each.second == *config; });
    return size == 0 && is_given ? std::nullopt : config;
}

Load find_module(Dialect dialect, const std::string& name, const std::set<std::string>& configs,
                 const ModuleOptions& options, std::span<const BuiltInModule> built_in, FileLoader& loader,
                 std::vector<std::string>& notes) {
    const detail::PythonHooks& python_hooks = detail::PythonHooks::of(options);
    for (const std::string& key : {name, fs::path(name).filename().string()}) {
        if (const auto supplied = python_hooks.modules.find(key); supplied != python_hooks.modules.end())
            return std::bind_front(supplied->second, find_config(name, configs, options));
    }
    if (dialect == Dialect::Wasm) {
        refuse_config(name, find_config(name, configs, options), "a WebAssembly module can read no file");
        return std::bind_front(python_hooks.load_wasm, resolve_module(name, options, dialect));
    }
    if (const auto found = std::ranges::find(built_in, name, &BuiltInModule::name);
        found != built_in.end() && !options.files.contains(name)) {
        return [load = found->load, config = resolve_config(name, configs, options), &options,
                &notes](std::span<const Lookup> lookups) { return load(config, lookups, options, notes); };
    }
    const std::string file = resolve_module(name, options);
    return [file, config = find_config(name, configs, options), &loader](std::span<const Lookup> lookups) {
        return loader.load(file, lookups, config);
    };
}

}  // namespace

std::size_t Linked::most_lanes() const {
    std::size_t most = kMostLanes;
    for (const Entry& entry : modules) {
        if (entry.module) most = std::min(most, entry.module->most_lanes());
    }
    return most;
}

std::size_t Linker::add_module(std::string_view name, std::optional<std::string_view> config) {
    const std::size_t index = std::ranges::find(modules_, name, &Wanted::name) - modules_.begin();
    if (index == modules_.size()) modules_.push_back({std::string(name), {}, {}});
    if (config && !config->empty()) modules_[index].configs.emplace(*config);
    return index;
}

std::size_t Linker::add_lookup(Lookup lookup, std::optional<std::size_t> module) {
    c_prototype(lookup.signature);  // Throws if there is none.
    const std::size_t index = std::ranges::find(lookups_, lookup) - lookups_.begin();
    if (index == lookups_.size()) lookups_.push_back(std::move(lookup));
    (module ? modules_[*module].lookups : in_any_module_).insert(index);
    return index;
}

std::vector<GpuModuleNeed> Linker::needs() const {
    std::vector<GpuModuleNeed> needs;
    for (const Wanted& wanted : modules_) {
        GpuModuleNeed& need =
            needs.emplace_back(GpuModuleNeed{wanted.name, {wanted.configs.begin(), wanted.configs.end()}});
        for (std::size_t i = 0; i < lookups_.size(); ++i) {
            if (!wanted.lookups.contains(i) && !in_any_module_.contains(i)) continue;
            const auto& [key, signature] = lookups_[i];
            need.functions.push_back(
                {key, signature, c_prototype(signature), wanted.lookups.contains(i) || modules_.size() == 1});
        }
    }
    return needs;
}

void Linker::check_configs(const ModuleOptions& options) const {
    for (const auto& given : options.configs) {
        const auto is_meant = [&](const Wanted& wanted) {
            return given.first == wanted.name || given.first == fs::path(wanted.name).filename().string();
        };
        if (std::ranges::any_of(modules_, is_meant)) continue;
        const std::string names =
            with_commas(modules_, [](const Wanted& each) { return printable(each.name); });
        fail(Code::InvalidOption,
             "{} is given as the configuration of {}, but the program has no such GPU module; it has {}",
             printable(given.second), printable(given.first), modules_.empty() ? "none" : names);
    }
}

Linked Linker::link(const ModuleOptions& options, std::span<const BuiltInModule> built_in, FileLoader& files,
                    std::vector<std::string>& notes) const {
    if (dialect_ == Dialect::Gpu) check_configs(options);
    // Files are found first: that is quick, and starting CUDA is not.
    std::vector<Load> loads;
    for (const Wanted& wanted : modules_) {
        const bool is_called = !wanted.lookups.empty() || !in_any_module_.empty();
        loads.push_back(is_called && options.are_loaded ? find_module(dialect_, wanted.name, wanted.configs,
                                                                      options, built_in, files, notes)
                                                        : Load());
    }
    Linked linked{.lookups = lookups_, .dialect = dialect_};
    for (std::size_t i = 0; i < modules_.size(); ++i) {
        Linked::Entry& entry = linked.modules.emplace_back(Linked::Entry{.name = modules_[i].name});
        entry.functions.resize(lookups_.size(), "the module was not loaded");
        entry.configs = modules_[i].configs;
        if (!loads[i]) continue;
        std::vector<Lookup> functions;
        for (std::size_t lookup = 0; lookup < lookups_.size(); ++lookup) {
            if (!modules_[i].lookups.contains(lookup)) {
                if (!in_any_module_.contains(lookup)) continue;
                // Among several modules, one that lacks the function is at fault only if it is asked for it.
                try {
                    if (modules_.size() > 1) loads[i]({&lookups_[lookup], 1});
                } catch (const Error& error) {
                    if (error.code() != Code::WrongPrototype && error.code() != Code::UndefinedFunction)
                        throw;
                    entry.functions[lookup] = error.what();
                    continue;
                }
            }
            entry.functions[lookup] = functions.size();
            functions.push_back(lookups_[lookup]);
        }
        entry.module = loads[i](functions);
    }
    return linked;
}

}  // namespace hugrun::modules
