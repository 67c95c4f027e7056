#include "cli/input.hpp"

#include "cli/console.hpp"
#include "cli/hand_over.hpp"
#include "cli/python.hpp"
#include "cli/run_flags.hpp"
#include "extension/fail.hpp"
#include "extension/files.hpp"

namespace hugrun::cli {

void InputFlags::add_to(Command& command) {
    add_flag(command, "extensions", &extension_paths_);
    add_flag(command, "plugins", &plugin_paths_);
    const auto add_limit = [&](std::string name, std::string_view what, std::uint64_t& limit) {
        command.flags.push_back({std::move(name), "N",
                                 fmt::format("Refuses a file with more {} (default {})", what, limit),
                                 &limit});
    };
    add_limit("--max-bytes", "bytes than this, before or after decompression", limits_.bytes);
    add_limit("--max-nodes", "nodes than this", limits_.nodes);
    add_limit("--max-ports", "ports than this, over all its nodes", limits_.ports);
    add_limit("--max-nesting", "levels of nodes within nodes than this", limits_.nesting);
}

ReadOptions InputFlags::read_options() const {
    // Every command comes here before it loads a plugin or a module.
    reserve_standard_output();
    ReadOptions options{.limits = limits_};
    for (const std::string& path : extension_paths_)
        options.registry.define(read_file(rereadable(path, options.limits.bytes), options.limits.bytes),
                                path);
    // Python's plugins come first, so that no library is set up twice across a hand-over.
    std::vector<std::string> references;
    std::vector<std::string> libraries;
    for (const std::string& plugin : plugin_paths_)
        (is_python_reference(plugin) ? references : libraries).push_back(plugin);
    add_python_plugins(options.registry, references);
    for (const std::string& path : libraries) options.registry.load_plugin(path);
    return options;
}

}  // namespace hugrun::cli
